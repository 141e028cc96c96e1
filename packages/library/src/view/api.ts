import type { CameraSummary, Vector } from '@rayfabric/scene';
import type { RenderOptions } from '../options.js';
import type { Rendering } from '../rendering.js';

export interface ViewFrame {
  /** Tone-mapped sRGB rgba, top row first, as a canvas's ImageData holds it. */
  readonly pixels: Uint8Array;
  readonly width: number;
  readonly height: number;
  /** Of each pixel. */
  readonly samples: number;
  /** It has all `spp` samples, and no frame will follow until something changes. */
  readonly final: boolean;
  /** The number that `set` returned for the last change that it shows. */
  readonly serial: number;
  /** How long the nodes took over it. */
  readonly seconds: number;
  /** In stops, with 'auto' worked out. */
  readonly exposure: number;
  readonly camera: CameraSummary;
  /** The part of the pixels that each node drew, by its id. */
  readonly shares: ReadonlyMap<number, number>;
}

export interface FramesOptions {
  /** Ends the iteration. */
  signal?: AbortSignal;
  /** Gives the very memory that the nodes wrote to, and not a copy. It is then valid only until you ask for the next frame. */
  borrow?: boolean;
}

export interface SceneFacts {
  /** What the `camera` and `variant` options can choose. */
  readonly cameras: readonly string[];
  readonly variants: readonly string[];
  /** The length of its animation. */
  readonly seconds: number;
  readonly bounds: { min: Vector; max: Vector };
}

/** A scene that stays on a farm's nodes. */
export interface View {
  readonly scene: SceneFacts;
  /** As it was for the last frame, or when the view was opened. */
  readonly camera: CameraSummary;
  /**
   * Changes any of `render`'s options; undefined puts one back to its default. The newest wins, and a frame of older
   * options is abandoned. Returns a number that counts the changes.
   */
  set(changes: RenderOptions): number;
  /**
   * Ever cleaner frames of the newest options, until the view is closed. The nodes draw only while someone iterates, and
   * a slow reader skips frames. `region`, `noise` and `denoise` are for `render` alone.
   */
  frames(options?: FramesOptions): AsyncIterableIterator<ViewFrame>;
  /** The picture that `render` gives for the view's options with these changes. The view itself is not changed. */
  render(changes?: RenderOptions): Promise<Rendering>;
  /**
   * Takes in what has changed in a scene of three.js objects. Only the blobs that differ are sent. Give an object that
   * will move `userData.moving = true`, so that it stays out of the BVH that all still objects share.
   */
  update(): Promise<void>;
  /** How far in front of the camera lies what is seen at a point, from 0 to 1 across and down. Undefined if nothing is. */
  depthAt(x: number, y: number): Promise<number | undefined>;
  close(): Promise<void>;
}
