// The one list of AOVs. The kernel's side is generated from it, and the tracer and the farm import it as
// `@rayfabric/film/aovs`, which loads nothing else.
import assert from 'node:assert';
import { RGBA } from './picture.js';

export interface AovDeclaration {
  channels: number;
  /**
   * How a pixel's samples become one value.
   * - `sum`: they are added, and the film divides by their number.
   * - `nearest`: the sample with the least first channel above zero is kept whole, and the earliest wins a tie.
   * - `centre`: what a ray through the pixel's centre finds, or else the earliest sample with a first channel not zero.
   * - `coverage`: pairs of an id and the number of samples that had it, for the first ids that are met.
   * - `last`: the last sample is kept whole.
   */
  merge: 'sum' | 'nearest' | 'centre' | 'coverage' | 'last';
}

/** How many ids a pixel can hold. */
export const COVERAGE_RANKS = 6;

/** In the order in which their channels follow a pixel's r, g, b and a. Stored frames rely on it, so add at the end. */
export const AOV_DECLARATIONS = {
  /** The first surface's colour. */
  albedo: { channels: 3, merge: 'sum' },
  /** Its shading normal in world space. */
  normal: { channels: 3, merge: 'sum' },
  /** Its distance along the camera's axis, 0 for a miss. */
  depth: { channels: 1, merge: 'centre' },
  /** A shadow catcher's coverage, then the luminance that reaches it without and with the scene in the way. */
  shadow: { channels: 3, merge: 'sum' },
  /** The model's coverage; then the luminance that the first surface emits, that it reflects, and of its colour. */
  lighting: { channels: 4, merge: 'sum' },
  /** A first surface that the camera may look through: its distance, its material, and 1 if it is a culled back. */
  passed: { channels: 3, merge: 'nearest' },
  /** 1 for a hit, then the first surface's place in the world. */
  position: { channels: 4, merge: 'centre' },
  /** 1 for a hit, then the pixels by which that point moves to the right and up by the next frame. */
  motion: { channels: 3, merge: 'centre' },
  /** The picture in four parts, by what the first surface did with the light. */
  emission: { channels: 3, merge: 'sum' },
  diffuse: { channels: 3, merge: 'sum' },
  specular: { channels: 3, merge: 'sum' },
  transmission: { channels: 3, merge: 'sum' },
  /** The Cryptomatte ids of the first surfaces. */
  objects: { channels: 2 * COVERAGE_RANKS, merge: 'coverage' },
  materials: { channels: 2 * COVERAGE_RANKS, merge: 'coverage' },
  /** Six vertices of a path, from which a guide is learned. Such a path leaves no picture. */
  vertices: { channels: 6 * 12, merge: 'last' },
} as const satisfies Record<string, AovDeclaration>;

export type Aov = keyof typeof AOV_DECLARATIONS;

export const AOVS = Object.keys(AOV_DECLARATIONS) as readonly Aov[];

export function channelCount({ aovs = [] }: { aovs?: readonly Aov[] }): number {
  return AOVS.reduce((count, aov) => count + (aovs.includes(aov) ? AOV_DECLARATIONS[aov].channels : 0), RGBA);
}

export function firstChannel(aov: Aov, aovs: readonly Aov[]): number {
  assert(aovs.includes(aov), `the frame has no ${aov} AOV`);
  return channelCount({ aovs: AOVS.slice(0, AOVS.indexOf(aov)).filter((earlier) => aovs.includes(earlier)) });
}

/** For each channel of a pixel, whether it is a sum, which the number of samples divides. */
export function summedChannels(aovs: readonly Aov[]): boolean[] {
  const ofAovs = AOVS.filter((aov) => aovs.includes(aov)).flatMap((aov) => {
    const { channels, merge } = AOV_DECLARATIONS[aov];
    return Array.from(
      { length: channels },
      (_, channel) => merge === 'sum' || (merge === 'coverage' && channel % 2 === 1),
    );
  });
  return [...Array<boolean>(RGBA).fill(true), ...ofAovs];
}

/** The kernel keeps each AOV in vectors of four floats, one after another. These are the numbers of an AOV's. */
export function vectorsOf(aov: Aov): number[] {
  const count = (each: Aov): number => Math.ceil(AOV_DECLARATIONS[each].channels / RGBA);
  const first = AOVS.slice(0, AOVS.indexOf(aov)).reduce((sum, earlier) => sum + count(earlier), 0);
  return Array.from({ length: count(aov) }, (_, index) => first + index);
}

/** A bit for each of their vectors. The first stands for all of an AOV that is kept whole, as there are only 32. */
export function vectorBits(aovs: readonly Aov[]): number {
  const flagged = (aov: Aov): number[] =>
    vectorsOf(aov).slice(0, AOV_DECLARATIONS[aov].merge === 'last' ? 1 : undefined);
  return aovs.flatMap(flagged).reduce((bits, vector) => bits | (1 << vector), 0);
}
