import { type Aov, firstChannel, summedChannels } from './aovs.js';
import type { Frame } from './frame.js';
import { loadFilter } from './oidn.js';
import { shadowOpacity } from './passes.js';

const ALPHA = 3;

/** Denoises a finished frame's colour, and its shadow AOV if it has one, guided by its albedo and normal AOVs. */
export type Denoiser = (frame: Frame, aovs: readonly Aov[]) => Promise<void>;

/** Call it before rendering, so that a missing library costs no time. */
export async function loadDenoiser(): Promise<Denoiser> {
  const filter = await loadFilter();
  return async (frame, aovs) => {
    const guides = { albedo: firstChannel('albedo', aovs), normal: firstChannel('normal', aovs) };
    averageInPlace(frame, aovs);
    await filter(frame, { color: 0, ...guides });
    if (!aovs.includes('shadow')) return;
    const shadow = firstChannel('shadow', aovs);
    await withAlphaAsGrey(frame, shadow, () => filter(frame, { color: shadow, ...guides }));
  };
}

/**
 * A caught shadow ends up in alpha, not in the colour. While `edit` runs, the shadow AOV holds a grey picture of the
 * model's and the shadow's alpha together, since their noise cancels along the outline.
 */
async function withAlphaAsGrey({ sums, channels }: Frame, shadow: number, edit: () => Promise<void>): Promise<void> {
  for (let at = 0; at < sums.length; at += channels) {
    sums.fill(sums[at + ALPHA] + shadowOpacity(sums, at + shadow), at + shadow, at + shadow + 3);
  }
  await edit();
  for (let at = 0; at < sums.length; at += channels) {
    const opacity = sums[at + ALPHA] < 1 ? sums[at + shadow + 1] - sums[at + ALPHA] : 0;
    // In the AOV's own terms: a catcher that covers this much of the pixel, and loses all of its light.
    sums.set([opacity, 1, 0], at + shadow);
  }
}

function averageInPlace({ sums, samples, channels }: Frame, aovs: readonly Aov[]): void {
  const summed = summedChannels(aovs);
  for (let i = 0; i < sums.length; i++) if (summed[i % channels]) sums[i] /= samples[Math.floor(i / channels)];
  samples.fill(1);
}
