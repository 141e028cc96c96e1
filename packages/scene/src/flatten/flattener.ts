import type { AnimationClip } from 'three';
import type { FlatScene } from '../flat-scene.js';
import type { FlattenOptions, Instant, SceneSource } from '../options.js';
import { chooseClips } from './clips.js';
import type { Stage } from './stage.js';

/**
 * Gives a three.js scene as plain arrays, at any instant of its animation.
 *
 * Flat meshes use the geometry's own arrays where they can, so leave those alone until the frame is packed. A scene
 * with an `update` function is expected to write to them, and is copied.
 */
export class Flattener {
  private readonly clips: readonly AnimationClip[];
  private stage?: Stage;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly source: SceneSource,
    private readonly options: FlattenOptions,
  ) {
    this.clips = chooseClips(source, options.animation);
  }

  /** Calls may overlap: they run one after another. */
  flatten(instant: Instant = {}): Promise<FlatScene> {
    const flat = this.queue.then(async () => {
      // Imported here so that importing this package does not load three.
      const { Stage } = await import('./stage.js');
      this.stage ??= new Stage(this.source, this.clips, this.options);
      return this.stage.flatten(instant);
    });
    // Waiting must neither fail with the last frame nor keep it alive.
    this.queue = Promise.allSettled([flat]).then(() => undefined);
    return flat;
  }
}
