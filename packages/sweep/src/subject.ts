import type { Rect } from '@rayfabric/film';
import type { PackedScene, RenderSettings, Tracer } from '@rayfabric/tracer';

/** The frame that a sweep is about, ready to render. */
export interface Subject {
  /** For the report. */
  readonly name: string;
  readonly tracer: Tracer;
  readonly scene: PackedScene;
  readonly settings: RenderSettings;
  /** Default: the whole image. */
  readonly region?: Rect;
}

export function regionOf({ region, settings: { width, height } }: Subject): Rect {
  return region ?? { x: 0, y: 0, width, height };
}

/** How a long step tells of itself, and is stopped. */
export interface Watch {
  readonly signal?: AbortSignal;
  /** `share` is of the work, where the steps are unequal. */
  onProgress?(done: number, total: number, share?: number): void;
}
