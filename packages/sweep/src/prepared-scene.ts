import type { Rect } from '@rayfabric/film';
import type { PackedScene, RenderSettings, Tracer } from '@rayfabric/tracer';

/** The frame that a sweep is about, ready to render. */
export interface PreparedScene {
  /** For the report. */
  readonly name: string;
  readonly tracer: Tracer;
  readonly scene: PackedScene;
  readonly settings: RenderSettings;
  /** Default: the whole image. */
  readonly region?: Rect;
}

export function regionOf({ region, settings: { width, height } }: PreparedScene): Rect {
  return region ?? { x: 0, y: 0, width, height };
}

/** Reports the progress of a long step, and stops it. */
export interface ProgressOptions {
  readonly signal?: AbortSignal;
  /** `share` is of the work, where the steps are unequal. */
  onProgress?(done: number, total: number, share?: number): void;
}
