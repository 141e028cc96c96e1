import type { Aov } from '@rayfabric/film/aovs';
import type { FlatCamera, Rgb } from '@rayfabric/scene';
import { PATCH_SIDE } from './generated/layouts.js';
import type { Effort } from './jobs/board.js';
import type { PageRun } from './paging/api.js';

/** How a sample's position in its pixel is drawn. `box` is one pixel wide. */
export const FILTERS = ['box', 'tent', 'gaussian', 'blackman-harris'] as const;
export type Filter = (typeof FILTERS)[number];

/** Everything but the scene that decides a pixel. Plain JSON. */
export interface RenderSettings {
  width: number;
  height: number;
  /** Samples a pixel; with `noise`, the most that a pixel gets. */
  spp: number;
  /** Indirect bounces: 0 is direct light only. Refraction by solid glass is not counted. */
  bounces: number;
  seed: number;
  filter: Filter;
  /** Caps the luminance of each indirect contribution to a sample. Biased. */
  clamp?: number;
  /** Adaptive sampling: a patch of pixels stops once its relative error is below this. Biased. */
  noise?: number;
  aovs?: readonly Aov[];
  /** Where the camera sees the environment, gives zero colour and zero alpha. */
  transparentBackground?: boolean;
  /** The colour that will then be put there, for glass to tint. Default white. */
  backdrop?: Rgb;
  /** In place of the camera that was packed with the scene, unless that has a `shutter`. */
  camera?: FlatCamera;
}

/** Pixels of the image, whose row 0 is the top. */
export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface SampleRange {
  sampleStart: number;
  /** Exclusive. */
  sampleEnd: number;
}

/** A unit of work. With `noise`, it takes all the samples. */
export interface Work extends SampleRange {
  rect: Rect;
  /**
   * The sums of the samples before `sampleStart`, as `Tile.sums` has them. Float addition is not associative, so later
   * samples are added to these one by one, and a pixel has the same bits however its samples are split.
   */
  earlierSums?: Float32Array;
  /** Asks for `Tile.pixelWork`. */
  countPerPixel?: boolean;
  /** Asks for `Tile.pageRuns`. */
  listsPages?: boolean;
}

export interface Tile extends Effort {
  /** Row by row, `channelCount(settings)` sums a pixel: premultiplied r g b a, then the AOVs. */
  sums: Float32Array;
  /** The counted work of each pixel; it adds up to `work`. */
  pixelWork?: Uint32Array;
  /** What it read of a paged scene. Like `work`, that depends on nothing but the scene and the tile. */
  pageRuns?: PageRun[];
}

/** Counted work that one thread does in a second, about the mean of seven scenes on a 2.6 GHz Xeon. */
export const WORK_PER_SECOND = 1e8;

/** Adaptive sampling decides for squares of this side, aligned to the image. Tiles that align with them waste nothing. */
export const ADAPTIVE_PATCH = PATCH_SIDE;
