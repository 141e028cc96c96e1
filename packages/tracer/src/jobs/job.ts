// What a thread is told of a job. Plain JSON; the numbers that name memory are addresses in the heap.
import type { Look } from '@rayfabric/film/develop';
import type { RenderSettings, SampleRange, Work } from '../settings.js';
import type { Stripes } from '../stripes.js';

export interface InstanceBindings {
  instances: number;
  meshes: number;
  geometries: number;
}

/** The addresses of an open scene's blobs, and of its tables of blobs. */
export interface SceneBindings extends InstanceBindings {
  world: number;
  camera: number;
  materials: number;
  images: number;
  lights: number;
  maps: number;
}

interface Sampling extends SampleRange {
  scene: SceneBindings;
  settings: Omit<RenderSettings, 'camera'>;
  /** `channelCount(settings)` floats for each of the job's pixels. Samples are added to what they hold. */
  sums: number;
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
