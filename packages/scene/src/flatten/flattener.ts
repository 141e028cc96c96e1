import type { FlattenedScene } from '../flattened-scene.js';
import type { FlattenOptions, Instant, SceneSource } from '../options.js';
import type { SceneFlattener } from './scene-flattener.js';

/** A `SceneFlattener` that is loaded, with three, on first use. It reads the scene a moment after the call. */
export class Flattener {
  private loaded?: Promise<SceneFlattener>;

  constructor(
    private readonly source: SceneSource,
    private readonly options: FlattenOptions,
  ) {}

  async flatten(instant?: Instant): Promise<FlattenedScene> {
    this.loaded ??= import('./scene-flattener.js').then(
      ({ SceneFlattener }) => new SceneFlattener(this.source, this.options),
    );
    return (await this.loaded).flatten(instant);
  }
}
