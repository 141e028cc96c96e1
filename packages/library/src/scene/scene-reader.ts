import type { ShotFacts } from '@rayfabric/film';
import {
  type CameraOptions,
  type CameraSetup,
  type CameraSummary,
  DamagedTexture,
  type FlatCamera,
  type FlatScene,
  type FlattenedScene,
  type FlattenOptions,
  type Instant,
  type LoadedEnvironment,
  loadEnvironment,
  type SceneSource,
  type SurveyedPixel,
  streamingSizes,
  type Vector,
  type ViewDepths,
} from '@rayfabric/scene';
import { depthAt, measureDepths, SceneFlattener } from '@rayfabric/scene/flatten';
import type { BlobFiles } from '@rayfabric/tracer';
import { worldOrigin } from '@rayfabric/tracer/packing';
import { stagingOf } from '../option-groups.js';
import type { StagingOptions } from '../options.js';
import { SceneIdentifier, type SceneIdentity } from '../provenance/scene-identity.js';
import { cameraOptionsOf } from '../translate.js';

/** Plain data, as are the results below, since a reader may be on another thread. */
export interface ReadRequest {
  options: StagingOptions;
  aspect: number;
  instant: Instant;
  /** Takes a reading of all of the scene's content, for a checkpoint or a receipt. */
  identifies: boolean;
  /** Lists the names of its objects and materials. */
  listsNames: boolean;
}

/** What there is to know of one instant of a scene, beside its blobs. */
export interface Reading {
  /** The paths of the files that it was read from. */
  inputs: string[];
  identity?: Omit<SceneIdentity, 'packed'>;
  cameraSetup: CameraSetup;
  camera: FlatCamera;
  summary: CameraSummary;
  variants: readonly string[];
  durationSeconds: number;
  firstKeySeconds: number;
  isBlenderExport: boolean;
  hasGlass: boolean;
  names?: ShotFacts['names'];
  notices: FlattenedScene['notices'];
  remedy?: string;
}

export interface ReaderOptions<Packed> {
  /** The scene's file, if it has one. */
  path?: string;
  framing?: FlattenOptions['framing'];
  /** The cache, if the scene is a file. */
  files?: BlobFiles;
  /** A scene of live objects is given at once, so that it is read before the caller can change it. */
  source(variant: StagingOptions['variant']): SceneSource | Promise<SceneSource>;
  pack(scene: FlatScene): Promise<Packed>;
  /** Takes over the packed scene. */
  survey(scene: Packed): Promise<SurveyedPixel[]>;
  onWarning(message: string): void;
}

/** Flattens and packs a scene at any instant and with any options, keeping what has not changed. One call at a time. */
export class SceneReader<Packed> {
  private loaded?: { key: string; source: SceneSource; flattener: SceneFlattener };
  private environment?: { key: string; loading: Promise<LoadedEnvironment> };
  private last?: { request: ReadRequest; flat: FlattenedScene };
  private readonly identifier: SceneIdentifier;

  constructor(private readonly host: ReaderOptions<Packed>) {
    this.identifier = new SceneIdentifier(host.path, host.framing, host.files);
  }

  async read(request: ReadRequest): Promise<Reading & { packed: Packed }> {
    const options = this.flattenOptions(request);
    const key = JSON.stringify(stagingOf(request.options, 'model'));
    if (this.loaded?.key !== key) {
      const given = this.host.source(request.options.variant);
      const source = given instanceof Promise ? await given : given;
      this.loaded = { key, source, flattener: new SceneFlattener(source, options) };
    }
    this.loaded.flattener.restage(options);
    for (;;) {
      try {
        return await this.finish(request, await this.loaded.flattener.flatten(request.instant));
      } catch (error) {
        // The flattener has warned of it, and now leaves it out.
        if (!(error instanceof DamagedTexture)) throw error;
      }
    }
  }

  /** What the file holds beside its scene. It may be asked before any reading. */
  async saved(): Promise<Pick<SceneSource, 'settings' | 'timeline'>> {
    const { settings, timeline } = await this.host.source(undefined);
    return { settings, timeline };
  }

  // These ask about the last reading.

  depths(options: CameraOptions): ViewDepths {
    return measureDepths(this.latest.flat, options);
  }

  depthAt({ camera, x, y }: { camera: FlatCamera; x: number; y: number }): number {
    return depthAt(this.latest.flat, camera, x, y);
  }

  /** Whether it would be packed about another origin for this camera, which changes how its coordinates are rounded. */
  needsRepacking(camera: FlatCamera): boolean {
    const { flat } = this.latest;
    const origins: Vector[] = [worldOrigin(flat), worldOrigin({ ...flat, camera })];
    return String(origins[0]) !== String(origins[1]);
  }

  private get latest(): NonNullable<SceneReader<Packed>['last']> {
    if (!this.last) throw new Error('the scene has not been read');
    return this.last;
  }

  private async finish(request: ReadRequest, flat: FlattenedScene): Promise<Reading & { packed: Packed }> {
    const { source, flattener } = this.loaded as NonNullable<SceneReader<Packed>['loaded']>;
    this.last = { request, flat };
    const inputs = await flattener.inputs();
    const identity = request.identifies
      ? this.identifier.identify(flat, inputs, request.options, request.instant)
      : undefined;
    // Nothing may fail once the blobs are held.
    identity?.catch(() => {});
    const packed = await this.host.pack(flat);
    return {
      packed,
      inputs: inputs.map(({ path }) => path),
      identity: await identity,
      cameraSetup: flat.cameraSetup,
      camera: flat.camera,
      summary: flat.placement.summary,
      variants: source.variants ?? [],
      durationSeconds: flattener.durationSeconds,
      firstKeySeconds: flattener.firstKeySeconds,
      isBlenderExport: Boolean(source.isBlenderExport),
      hasGlass: flat.materials.some(({ transmission }) => transmission > 0),
      names: request.listsNames ? namesIn(flat) : undefined,
      notices: flat.notices,
      remedy: flat.remedy,
    };
  }

  private flattenOptions({ options, aspect }: ReadRequest): FlattenOptions {
    return {
      ...cameraOptionsOf(options, aspect),
      environment: options.env === undefined ? undefined : this.loadEnvironment(options.env),
      environmentRotationDegrees: options.envRotation,
      environmentStrength: options.envStrength,
      shadowFloor: options.floor,
      sceneLights: options.sceneLights,
      lightStrength: options.lightStrength,
      sunAngleDegrees: options.sunAngle,
      lightRadius: options.lightRadius,
      glassShadows: options.glassShadows,
      backfaces: options.backfaces,
      up: options.up,
      maxTextureSize: options.maxTextureSize,
      maxDecodedBytes: streamingSizes().textureBytes,
      animation: options.animation,
      framing: this.host.framing,
      survey: async (trial) => this.host.survey(await this.host.pack(trial)),
      onWarning: this.host.onWarning,
    };
  }

  private loadEnvironment(env: NonNullable<StagingOptions['env']>): Promise<LoadedEnvironment> {
    if (this.environment?.key !== String(env)) {
      this.environment = { key: String(env), loading: loadEnvironment(env) };
      // It is awaited later, unless something else has failed first.
      this.environment.loading.catch(() => {});
    }
    return this.environment.loading;
  }
}

function namesIn(flat: FlatScene): ShotFacts['names'] {
  const instants = [flat, ...(flat.shutter ?? [])];
  const sorted = (names: readonly string[]): string[] => [...new Set(names)].sort();
  return {
    objects: sorted(instants.flatMap(({ instances }) => instances.flatMap(({ names = [] }) => sorted(names)))),
    materials: sorted(instants.flatMap(({ materials }) => materials.flatMap(({ name }) => name ?? []))),
  };
}
