// Reads a frame's interleaved sums as pictures.
import { AOV_DECLARATIONS, type Aov, firstChannel, isSummed, type Pass } from './aovs.js';
import type { Frame } from './frame.js';
import { type Picture, RGBA, saturate } from './picture.js';

/** Mean radiance, premultiplied by alpha. A shadow on a shadow catcher becomes black of that opacity. */
export function radianceOf(frame: Frame, aovs: readonly Aov[], hasAlpha: boolean): Picture {
  const shadow = aovs.includes('shadow') ? firstChannel('shadow', aovs) : undefined;
  const { sums } = frame;
  return meansOf(frame, hasAlpha, (from, weight, rgba, at) => {
    for (let c = 0; c < 3; c++) rgba[at + c] = sums[from + c] * weight;
    if (!hasAlpha) return;
    const shade = shadow === undefined ? 0 : shadowOpacity(sums, from + shadow);
    rgba[at + 3] = saturate((sums[from + 3] + shade) * weight);
  });
}

/** The shadow AOV's pixel at `at`, as the opacity of black. */
export function shadowOpacity(sums: Float32Array, at: number): number {
  const coverage = sums[at];
  const unshadowed = sums[at + 1];
  const shadowed = sums[at + 2];
  return unshadowed > 0 ? coverage * saturate(1 - shadowed / unshadowed) : 0;
}

/** Depth is repeated in r, g and b. */
export function passOf(frame: Frame, aovs: readonly Aov[], pass: Pass): Picture {
  const first = firstChannel(pass, aovs);
  const { channels } = AOV_DECLARATIONS[pass];
  const isMean = isSummed(pass);
  return meansOf(frame, false, (from, weight, rgba, at) => {
    for (let c = 0; c < 3; c++) rgba[at + c] = frame.sums[from + first + (c % channels)] * (isMean ? weight : 1);
  });
}

type PixelReader = (from: number, weight: number, rgba: Float32Array, at: number) => void;

function meansOf(frame: Frame, hasAlpha: boolean, read: PixelReader): Picture {
  const { width, height, channels, samples } = frame;
  return {
    width,
    height,
    hasAlpha,
    readRow(y, rgba) {
      for (let x = 0; x < width; x++) {
        const pixel = y * width + x;
        rgba[x * RGBA + 3] = 1;
        read(pixel * channels, samples[pixel] > 0 ? 1 / samples[pixel] : 0, rgba, x * RGBA);
      }
    },
  };
}
