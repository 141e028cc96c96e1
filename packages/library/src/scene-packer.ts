import {
  Flattener,
  type FlattenOptions,
  type Instant,
  loadEnvironment,
  loadScene,
  type SceneSource,
} from '@rayfabric/scene';
import type { Manifest, PackedScene, Tracer } from '@rayfabric/tracer';
import type { CheckedOptions } from './check-options.js';
import { SceneIdentifier, type SceneIdentity } from './provenance/scene-identity.js';
import { flattenOptionsOf } from './translate.js';

export interface PackedInstant {
  readonly manifest: Manifest;
  /** The paths of the files that the scene was read from. */
  readonly inputs: readonly string[];
  /** Only with the `output` option, since it takes a reading of all of the scene's content. */
  readonly identity?: SceneIdentity;
}

/** A loaded scene with its camera and lighting, from which any instant can be packed. */
export class ScenePacker {
  /** Held until the next one is packed, which then rebuilds only what has changed. */
  private latest?: PackedScene;

  private constructor(
    private readonly flattener: Flattener,
    private readonly tracer: Tracer,
    private readonly identifier?: SceneIdentifier,
  ) {}

  /** The paths of the files that have been read. */
  async inputs(): Promise<string[]> {
    return (await this.flattener.inputs()).map(({ path }) => path);
  }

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
    const flattener = new Flattener(source, { ...flattenOptionsOf(options), environment, framing });
    const path = typeof scene === 'string' ? scene : undefined;
    const identifier = options.output === undefined ? undefined : new SceneIdentifier(path, options, framing);
    return new ScenePacker(flattener, tracer, identifier);
  }

  /** The result is the packer's, and lasts until the next call has finished. */
  async pack(instant: Instant): Promise<PackedInstant> {
    const flat = await this.flattener.flatten(instant);
    const inputs = await this.flattener.inputs();
    const [packed, identity] = await Promise.all([
      this.tracer.pack(flat),
      this.identifier?.identify(flat, inputs, instant),
    ]);
    this.latest?.release();
    this.latest = packed;
    const { manifest } = packed;
    return {
      manifest,
      inputs: inputs.map(({ path }) => path),
      identity: identity && { packed: manifest.root, ...identity },
    };
  }
}
