// Reads a frame's interleaved sums as pictures.
import { AOV_DECLARATIONS, type Aov, COVERAGE_RANKS, firstChannel } from './aovs.js';
import type { Frame } from './frame.js';
import { type Picture, RGBA, saturate } from './picture.js';

/** The pictures that can be asked for beside the main one, and the AOVs that each is made of. */
export const AOVS_OF_PASS = {
  albedo: ['albedo'],
  normal: ['normal'],
  depth: ['depth'],
  position: ['position'],
  motion: ['motion'],
  alpha: [],
  shadow: ['shadow'],
  emission: ['emission'],
  diffuse: ['diffuse'],
  specular: ['specular'],
  transmission: ['transmission'],
  cryptomatte: ['objects', 'materials'],
} as const satisfies Record<string, readonly Aov[]>;

export type Pass = keyof typeof AOVS_OF_PASS;

export const PASSES = Object.keys(AOVS_OF_PASS) as readonly Pass[];

const ALPHA = 3;

/** Mean radiance, premultiplied by alpha. A shadow on a shadow catcher becomes black of that opacity. */
export function radianceOf(frame: Frame, aovs: readonly Aov[], hasAlpha: boolean): Picture {
  const shadow = aovs.includes('shadow') ? firstChannel('shadow', aovs) : undefined;
  const { sums } = frame;
  return meansOf(frame, hasAlpha, (from, weight, rgba, at) => {
    for (let c = 0; c < 3; c++) rgba[at + c] = sums[from + c] * weight;
    if (!hasAlpha) return;
    const shade = shadow === undefined ? 0 : shadowOpacity(sums, from + shadow);
    rgba[at + 3] = saturate((sums[from + ALPHA] + shade) * weight);
  });
}

/** The shadow AOV's pixel at `at`, as the opacity of black. */
export function shadowOpacity(sums: Float32Array, at: number): number {
  const coverage = sums[at];
  const unshadowed = sums[at + 1];
  const shadowed = sums[at + 2];
  return unshadowed > 0 ? coverage * saturate(1 - shadowed / unshadowed) : 0;
}

/** A pass of one channel is repeated in r, g and b. Of Cryptomatte, this gives the objects' first two ranks. */
export function passOf(frame: Frame, aovs: readonly Aov[], pass: Pass): Picture {
  const { sums } = frame;
  const grey = (valueAt: (from: number, weight: number) => number): Picture =>
    meansOf(frame, false, (from, weight, rgba, at) => rgba.fill(valueAt(from, weight), at, at + 3));
  if (pass === 'alpha') return grey((from, weight) => sums[from + ALPHA] * weight);
  if (pass === 'cryptomatte') return ranksOf(frame, aovs, 'objects', 0);
  const first = firstChannel(pass, aovs);
  if (pass === 'depth') return grey((from) => sums[from + first]);
  if (pass === 'shadow') return grey((from, weight) => shadowOpacity(sums, from + first) * weight);
  const { channels, merge } = AOV_DECLARATIONS[pass];
  return meansOf(frame, false, (from, weight, rgba, at) => {
    // The first channel of an AOV from the pixel's centre only says whether there was a hit.
    if (merge === 'centre')
      for (let c = 0; c < 3; c++) rgba[at + c] = c + 1 < channels ? sums[from + first + 1 + c] : 0;
    else for (let c = 0; c < 3; c++) rgba[at + c] = sums[from + first + c] * weight;
  });
}

/** The ids that cover the most of each pixel, two to a picture: `pair` 0 has the first id, its coverage, and the second's. */
export function ranksOf(frame: Frame, aovs: readonly Aov[], aov: 'objects' | 'materials', pair: number): Picture {
  const first = firstChannel(aov, aovs);
  const { sums } = frame;
  const starts = Array.from({ length: COVERAGE_RANKS }, (_, rank) => first + 2 * rank);
  return meansOf(frame, true, (from, weight, rgba, at) => {
    starts.sort((a, b) => sums[from + b + 1] - sums[from + a + 1] || a - b);
    for (let c = 0; c < RGBA; c += 2) {
      rgba[at + c] = sums[from + starts[2 * pair + c / 2]];
      rgba[at + c + 1] = sums[from + starts[2 * pair + c / 2] + 1] * weight;
    }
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
