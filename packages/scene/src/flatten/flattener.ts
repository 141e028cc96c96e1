import type { AnimationClip } from 'three';
import { SceneError } from '../errors.js';
import type { FlatScene } from '../flat-scene.js';
import type { FlattenOptions, Instant, SceneSource } from '../options.js';
import { checkOptions } from './check-options.js';
import { chooseClips } from './clips.js';
import type { Stage } from './stage.js';

/**
 * Gives a three.js scene as plain arrays, at any instant of its animation.
 *
 * Flat meshes use the geometry's own arrays where they can, so leave those alone until the frame is packed. A scene
 * with an `update` function is expected to write to them, and is copied.
 */
export class Flattener {
  /** How long the chosen animation lasts. 0 for a scene that stands still. */
  readonly durationSeconds: number;
  private readonly clips: readonly AnimationClip[];
  private stage?: Stage;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly source: SceneSource,
    private readonly options: FlattenOptions,
  ) {
    if (!source.scene?.isObject3D)
      throw new SceneError('bad-option', 'The scene must be a three.js Scene or Object3D.');
    checkOptions(options);
    this.clips = chooseClips(source, options.animation);
    this.durationSeconds = this.clips.reduce(
      (longest, clip) => Math.max(longest, clip.duration),
      source.durationSeconds ?? 0,
    );
  }

  /** Calls may overlap: they run one after another. */
  flatten(instant: Instant = {}): Promise<FlatScene> {
    const flat = this.queue.then(async () => {
      // Imported here so that importing this package does not load three.
      const { Stage } = await import('./stage.js');
      this.stage ??= new Stage(this.source, this.clips, this.durationSeconds, this.options);
      return this.stage.flatten(instant);
    });
    // Waiting must neither fail with the last frame nor keep it alive.
    this.queue = Promise.allSettled([flat]).then(() => undefined);
    return flat;
  }
}
