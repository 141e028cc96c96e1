// What a thread is told of a job. Plain JSON; the numbers that name memory are addresses in the heap.
import type { Look } from '@rayfabric/film/develop';
import type { RenderSettings, SampleRange, Work } from '../settings.js';
import type { Stripes } from '../stripes.js';

export interface InstanceBindings {
  instances: number;
  meshes: number;
  geometries: number;
}

/** Where an open scene is: the kernel's `Scene` for each of its instants. */
export interface SceneBindings {
  instants: number;
  shutterSteps: number;
  /** A `Camera` in place of the scene's, or 0. */
  ownCamera: number;
  /** A `Guide`, or 0. */
  guide: number;
  isPaged: boolean;
}

interface Sampling extends SampleRange {
  scene: SceneBindings;
  settings: Omit<RenderSettings, 'camera'>;
  /** `channelCount(settings)` floats for each of the job's pixels. Samples are added to what they hold. */
  sums: number;
  /** A byte for each page of a paged scene, which is set if the job reads it. */
  pageMarks?: number;
}

export interface TileJob extends Sampling, Pick<Work, 'rect'> {
  kind: 'tile';
  pixelWork?: number;
}

export interface DisplayJob extends Sampling {
  kind: 'display';
  stripes: Stripes;
  look: Look;
  /** Four bytes for each pixel. */
  pixels: number;
}

export type Job = TileJob | DisplayJob;
