import type { FlattenedScene } from '../flattened-scene.js';
import { type InputFile, inputsOf } from '../inputs.js';
import type { FlattenOptions, Instant, SceneSource } from '../options.js';
import type { SceneFlattener } from './scene-flattener.js';

/** A `SceneFlattener` that is loaded, with three, on first use. It reads the scene a moment after the call. */
export class Flattener {
  private loaded?: Promise<SceneFlattener>;

  constructor(
    private readonly source: SceneSource,
    private readonly options: FlattenOptions,
  ) {}

  /** Every file that the scene, the models and textures in it, and the environment were read from. */
  async inputs(): Promise<InputFile[]> {
    return inputsOf(this.source, (await this.options.environment)?.inputs);
  }

  async flatten(instant?: Instant): Promise<FlattenedScene> {
    this.loaded ??= import('./scene-flattener.js').then(
      ({ SceneFlattener }) => new SceneFlattener(this.source, this.options),
    );
    return (await this.loaded).flatten(instant);
  }
}
