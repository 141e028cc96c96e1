import {
  type CameraSummary,
  type FlatCamera,
  type Instant,
  layerMaskOf,
  needsDepths,
  placeCamera,
} from '@rayfabric/scene';
import type { PackedScene, Tracer } from '@rayfabric/tracer';
import { abortable } from '../abortable.js';
import { BLENDER_CAMERA_HINT } from '../blender-hints.js';
import type { CheckedOptions } from '../check-options.js';
import { stagingOf } from '../option-groups.js';
import type { SceneIdentity } from '../provenance/scene-identity.js';
import { cameraOptionsOf, motionOf } from '../translate.js';
import type { ResultOf, SceneHandle } from './scene-handle.js';
import type { Reading, ReadRequest } from './scene-reader.js';

type PackedReading = Reading & { packed: PackedScene };

/** A packed scene and a camera in it. Release `packed` when you have finished. */
export interface Shot extends Pick<Reading, 'isBlenderExport' | 'hasGlass' | 'names'> {
  readonly packed: PackedScene;
  readonly camera: FlatCamera;
  readonly summary: CameraSummary;
  readonly inputs: readonly string[];
  readonly bounds: Reading['cameraSetup']['shape']['bounds'];
  /** A flag that has been seen to light the scene, if its own lighting does not. */
  readonly remedy?: string;
  /** Only with the `output` option. */
  readonly identity?: SceneIdentity;
}

export interface ShotOptions {
  /** Default: the `time` option. */
  instant?: Instant;
  /** Of a turntable. */
  turnsPerFrame?: number;
  /** Reads the scene even if no option has changed, to take in changes to its objects. */
  refreshes?: boolean;
  /** Keeps the packing for a camera however far it has gone, though `render` would round its coordinates otherwise, and leaves motion out. */
  isDraft?: boolean;
}

/** A scene from which any shot can be had. It is packed again only for changes that a camera alone cannot make. */
export class OpenScene {
  /** Held until the next is packed, which then rebuilds only what has changed. */
  private current: { key: string; cameraKey: string; layerMask: number; reading: PackedReading } | undefined;
  private queue: Promise<unknown> | undefined;
  private readonly told = new Set<string>();
  private isClosed = false;

  constructor(
    private readonly handle: SceneHandle,
    private readonly tracer: Tracer,
  ) {}

  /** Of the last shot. */
  get reading(): Reading | undefined {
    return this.current?.reading;
  }

  /** If nothing else is under way, live objects have been read by the time this returns. */
  shot(options: CheckedOptions, how: ShotOptions = {}): Promise<Shot> {
    const shot = this.inTurn(() => this.takeShot(options, how));
    return abortable(shot, options.signal, ({ packed }) => packed.release());
  }

  saved(signal?: AbortSignal): Promise<ResultOf<'saved'>> {
    return abortable(
      this.inTurn(() => this.handle.call('saved', undefined)),
      signal,
    );
  }

  /** How far along the camera's axis the first surface lies: (0, 0) is the view's middle and (0, 1) its top. */
  depthAt(camera: FlatCamera, x: number, y: number): Promise<number> {
    return this.inTurn(() => this.handle.call('depthAt', { camera, x, y }));
  }

  /** Makes room, at the price of packing everything again for the next shot. */
  forget(): void {
    this.current?.reading.packed.release();
    this.current = undefined;
  }

  close(): void {
    this.isClosed = true;
    this.forget();
    this.handle.close();
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue ? this.queue.then(work) : work();
    const done = (): void => {
      if (this.queue === queue) this.queue = undefined;
    };
    const queue = result.then(done, done);
    this.queue = queue;
    return result;
  }

  private async takeShot(options: CheckedOptions, how: ShotOptions): Promise<Shot> {
    const motion = how.isDraft ? undefined : motionOf(options, how.turnsPerFrame);
    const instant = { ...(how.instant ?? { seconds: options.time }), motion };
    const listsNames = Boolean(options.passes?.includes('cryptomatte'));
    const aspect = options.width / options.height;
    const request = {
      options: stagingOf(options),
      aspect,
      instant,
      listsNames,
      identifies: options.output !== undefined,
    };
    const key = JSON.stringify([stagingOf(options, 'model', 'light'), instant, listsNames]);
    const cameraKey = JSON.stringify([stagingOf(options, 'camera'), aspect]);
    const { current } = this;
    if (current?.key === key && !how.refreshes && !request.identifies) {
      const camera = current.cameraKey === cameraKey ? current.reading : await this.moveCamera(current, request, how);
      if (camera && !this.isClosed) return this.shotOf(current.reading, camera);
    }

    const reading = await this.handle.call('read', request);
    const lostCamera = reading.isBlenderExport && reading.cameraSetup.cameras.length === 0 && !isAimed(options);
    for (const notice of [...reading.notices, ...(lostCamera ? [BLENDER_CAMERA_HINT] : [])])
      if (!this.told.has(notice) && this.told.add(notice)) options.onNotice(notice);
    const shot = this.shotOf(reading, reading);
    const layerMask = layerMaskOf(reading.cameraSetup, cameraOptionsOf(options, aspect));
    this.forget();
    this.current = { key, cameraKey, layerMask, reading };
    if (this.isClosed) this.forget();
    return shot;
  }

  /** Undefined if the new camera changes what is packed. */
  private async moveCamera(
    { reading: { cameraSetup }, layerMask }: NonNullable<OpenScene['current']>,
    { options, aspect, instant }: ReadRequest,
    { isDraft }: ShotOptions,
  ): Promise<Pick<Shot, 'camera' | 'summary'> | undefined> {
    const cameraOptions = cameraOptionsOf(options, aspect);
    if (options.cameraLight || instant.motion || layerMaskOf(cameraSetup, cameraOptions) !== layerMask)
      return undefined;
    const depths = needsDepths(cameraSetup, cameraOptions) ? await this.handle.call('depths', cameraOptions) : {};
    const placement = placeCamera(cameraSetup, cameraOptions, depths, instant.turns);
    return !isDraft && (await this.handle.call('needsRepacking', placement.camera)) ? undefined : placement;
  }

  private shotOf(
    { packed, inputs, identity, cameraSetup, remedy, isBlenderExport, hasGlass, names }: PackedReading,
    { camera, summary }: Pick<Shot, 'camera' | 'summary'>,
  ): Shot {
    const { manifest } = packed;
    return {
      packed: this.tracer.open(manifest),
      camera,
      summary,
      inputs,
      bounds: cameraSetup.shape.bounds,
      remedy,
      isBlenderExport,
      hasGlass,
      names,
      identity: identity && { packed: manifest.root, ...identity },
    };
  }
}

const isAimed = ({ camera, lookFrom, azimuth, elevation }: CheckedOptions): boolean =>
  (camera ?? lookFrom ?? azimuth ?? elevation) !== undefined;
