// The one list of AOVs. The kernel's side is generated from it, and the tracer and the farm import it as
// `@rayfabric/film/aovs`, which loads nothing else.
import assert from 'node:assert';
import { RGBA } from './picture.js';

export interface AovDeclaration {
  /** The kernel keeps an AOV in one vector. */
  channels: 1 | 2 | 3 | 4;
  /**
   * How a pixel's samples become one value.
   * - `sum`: they are added, and the film divides by their number.
   * - `nearest`: the sample with the least first channel above zero is kept whole, and the earliest wins a tie.
   */
  merge: 'sum' | 'nearest';
  /** Whether it is a picture in its own right, which `--passes` can ask for. */
  isPass: boolean;
}

/** In the order in which their channels follow a pixel's r, g, b and a. Stored frames rely on it, so add at the end. */
export const AOV_DECLARATIONS = {
  /** The first surface's colour. */
  albedo: { channels: 3, merge: 'sum', isPass: true },
  /** Its shading normal in world space. */
  normal: { channels: 3, merge: 'sum', isPass: true },
  /** Its distance along the camera's axis, 0 for a miss. */
  depth: { channels: 1, merge: 'sum', isPass: true },
  /** A shadow catcher's coverage, then the luminance that reaches it without and with the scene in the way. */
  shadow: { channels: 3, merge: 'sum', isPass: false },
  /** The model's coverage; then the luminance that the first surface emits, that it reflects, and of its colour. */
  lighting: { channels: 4, merge: 'sum', isPass: false },
  /** A first surface that the camera may look through: its distance, its material, and 1 if it is a culled back. */
  passed: { channels: 3, merge: 'nearest', isPass: false },
} as const satisfies Record<string, AovDeclaration>;

export type Aov = keyof typeof AOV_DECLARATIONS;
export type Pass = { [Name in Aov]: (typeof AOV_DECLARATIONS)[Name]['isPass'] extends true ? Name : never }[Aov];

export const AOVS = Object.keys(AOV_DECLARATIONS) as readonly Aov[];
export const PASSES = AOVS.filter((aov) => AOV_DECLARATIONS[aov].isPass) as readonly Pass[];

export function channelCount({ aovs = [] }: { aovs?: readonly Aov[] }): number {
  return AOVS.reduce((count, aov) => count + (aovs.includes(aov) ? AOV_DECLARATIONS[aov].channels : 0), RGBA);
}

export function firstChannel(aov: Aov, aovs: readonly Aov[]): number {
  assert(aovs.includes(aov), `the frame has no ${aov} AOV`);
  return channelCount({ aovs: AOVS.slice(0, AOVS.indexOf(aov)).filter((earlier) => aovs.includes(earlier)) });
}

export function isSummed(aov: Aov): boolean {
  const { merge }: AovDeclaration = AOV_DECLARATIONS[aov];
  return merge === 'sum';
}

/** For each channel of a pixel, whether it is a sum, which the number of samples divides. */
export function summedChannels(aovs: readonly Aov[]): boolean[] {
  const present = AOVS.filter((aov) => aovs.includes(aov));
  const ofAovs = present.flatMap((aov) => Array<boolean>(AOV_DECLARATIONS[aov].channels).fill(isSummed(aov)));
  return [...Array<boolean>(RGBA).fill(true), ...ofAovs];
}
