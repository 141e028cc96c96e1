import {
  Flattener,
  type FlattenOptions,
  type Instant,
  loadEnvironment,
  loadScene,
  type SceneSource,
} from '@rayfabric/scene';
import type { PackedScene, Tracer } from '@rayfabric/tracer';
import type { CheckedOptions } from './check-options.js';
import { flattenOptionsOf } from './translate.js';

/** A loaded scene with its camera and lighting, from which any instant can be packed. */
export class ScenePacker {
  /** Held until the next one is packed, which then rebuilds only what has changed. */
  private latest?: PackedScene;

  private constructor(
    private readonly flattener: Flattener,
    private readonly tracer: Tracer,
  ) {}

  /** `scene` is a file's path or a three.js scene. */
  static async load(
    scene: string | SceneSource,
    options: CheckedOptions,
    tracer: Tracer,
    framing?: FlattenOptions['framing'],
  ): Promise<ScenePacker> {
    const [source, environment] = await Promise.all([
      typeof scene === 'string' ? loadScene(scene, { variant: options.variant, onWarning: options.onWarning }) : scene,
      options.env === undefined ? undefined : loadEnvironment(options.env),
    ]);
    return new ScenePacker(new Flattener(source, { ...flattenOptionsOf(options), environment, framing }), tracer);
  }

  /** The result is the packer's, and lasts until the next call has finished. */
  async pack(instant: Instant): Promise<PackedScene> {
    const packed = await this.tracer.pack(await this.flattener.flatten(instant));
    this.latest?.release();
    this.latest = packed;
    return packed;
  }
}
