import { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { FarmEvents, FarmStatistics } from '@rayfabric/farm';
import { findRank, followRank, openPeers, type Peers, threadsFor } from '@rayfabric/farm/launch';
import type { Camera, Object3D } from 'three';
import { type CheckedOptions, changeOptions, checkOptions, definedIn, withSavedSettings } from './check-options.js';
import { Cluster } from './cluster.js';
import { OptionError } from './errors.js';
import { FIXED_FARM_OPTIONS } from './option-groups.js';
import type { RenderOptions } from './options.js';
import type { Rendering } from './rendering.js';
import { hasSavedSettings } from './scene/file-scenes.js';
import { openLiveScene } from './scene/live-scene.js';
import { OpenScene } from './scene/open-scene.js';
import { renderStill } from './still.js';
import { cacheOf } from './translate.js';
import type { View } from './view/api.js';
import { SceneView } from './view/scene-view.js';

/** A three.js scene or object, a scene file's path, or the bytes of a file that holds a whole scene. */
export type SceneInput = Object3D | string | Uint8Array;

export interface OpenOptions extends Omit<RenderOptions, 'camera'> {
  /** As for `render`, or a three.js camera. */
  camera?: RenderOptions['camera'] | Camera;
}

/** Workers that stay up for any number of renders and views, several at a time. */
export interface RenderFarm extends EventEmitter<Pick<FarmEvents, 'join' | 'leave'>> {
  /** What `rayfabric worker` needs in order to join. Undefined on a simulated fabric. */
  readonly join: { address: string; token: string } | undefined;
  /** As the function `render`. The options that `openFarm` was given are the defaults. */
  render(scene: SceneInput, camera?: Camera | null, options?: RenderOptions): Promise<Rendering>;
  /** Loads a scene and sends it to the nodes, once. */
  open(scene: SceneInput, options?: OpenOptions): Promise<View>;
  statistics(): FarmStatistics;
  /** Ends the workers. Renders in progress reject. */
  close(): Promise<void>;
}

/**
 * Path-traces one frame of a three.js scene, or of a scene file. The picture is of the scene as it is at the call; leave
 * the contents of its vertex arrays and images alone until the promise settles.
 *
 * With no camera, the scene's first is used, or else one that frames the model. The camera's vertical field of view is
 * kept, and the image's aspect ratio sets the horizontal one.
 */
export async function render(
  scene: SceneInput,
  camera?: Camera | null,
  options: RenderOptions = {},
): Promise<Rendering> {
  checkArguments(scene, camera);
  const checked = checkOptions(options);
  checked.signal?.throwIfAborted();
  const farm = new OpenFarm(checked, options);
  try {
    return await farm.render(scene, camera);
  } finally {
    await farm.close();
  }
}

/** The ranks of a launch meet once, so only a process's first farm has them. */
let hasMetRanks = false;

/**
 * Starts workers, here and on other machines, and keeps them until the farm is closed. Under srun or mpirun, rank 0 gets
 * the farm; in the other ranks the call does not return, as they work for it and then exit.
 */
export async function openFarm(options: RenderOptions = {}): Promise<RenderFarm> {
  const checked = checkOptions(options);
  const rank = checked.alone || hasMetRanks ? undefined : findRank();
  const command = process.argv.slice(1);
  hasMetRanks ||= rank !== undefined;
  if (rank && rank.rank > 0) {
    await followRank(rank, {
      ...checked,
      cache: cacheOf(checked),
      command,
      threads: threadsFor(checked.threads, rank.localSize),
    });
    process.exit();
  }
  const ranks = rank && (await openPeers(checked, { rank, command }));
  let farm: OpenFarm | undefined;
  try {
    farm = new OpenFarm(checked, options, ranks);
    return await farm.started();
  } catch (error) {
    await (farm ?? ranks)?.close();
    throw error;
  }
}

class OpenFarm extends EventEmitter<Pick<FarmEvents, 'join' | 'leave'>> implements RenderFarm {
  join: RenderFarm['join'];
  statistics: RenderFarm['statistics'] = () => {
    throw new Error('the farm has not started');
  };
  private readonly cluster: Cluster;
  private readonly views = new Set<View>();
  private closing: Promise<void> | undefined;

  constructor(
    private readonly options: CheckedOptions,
    private readonly given: RenderOptions,
    private readonly ranks?: Peers,
  ) {
    super();
    this.cluster = new Cluster(options, ranks);
  }

  async started(): Promise<this> {
    const farm = await this.cluster.farm;
    this.join = farm.join;
    this.statistics = () => farm.statistics();
    farm.on('join', (event) => this.emit('join', event)).on('leave', (event) => this.emit('leave', event));
    await farm.ready;
    return this;
  }

  async render(input: SceneInput, camera?: Camera | null, changes: RenderOptions = {}): Promise<Rendering> {
    const options = this.optionsWith(changes);
    const scene = this.openScene(input, camera, options);
    try {
      return await renderStill(
        this.cluster,
        scene,
        hasSavedSettings(input) ? await this.withSaved(scene, changes) : options,
      );
    } finally {
      scene.close();
    }
  }

  async open(input: SceneInput, { camera, ...changes }: OpenOptions = {}): Promise<View> {
    const isObject = typeof camera === 'object';
    const own = isObject ? changes : { ...changes, camera };
    let options = this.optionsWith(own);
    const scene = this.openScene(input, isObject ? camera : undefined, options);
    if (hasSavedSettings(input)) options = await this.withSaved(scene, own);
    const view = await SceneView.open(this.cluster, scene, options, (closed) => this.views.delete(closed));
    this.views.add(view);
    return view;
  }

  close(): Promise<void> {
    for (const view of this.views) void view.close();
    this.closing ??= this.cluster.close().finally(() => this.ranks?.close());
    return this.closing;
  }

  private optionsWith(changes: RenderOptions): CheckedOptions {
    if (this.closing) throw new OptionError('this farm has been closed');
    const options = changeOptions(this.options, definedIn(changes));
    const changed = FIXED_FARM_OPTIONS.find((name) => !isDeepStrictEqual(options[name], this.options[name]));
    if (changed) options.onWarning(`the option "${changed}" is fixed when a farm opens, and is ignored here`);
    options.signal?.throwIfAborted();
    return options;
  }

  private async withSaved(scene: OpenScene, changes: RenderOptions): Promise<CheckedOptions> {
    const given = { ...this.given, ...definedIn(changes) };
    try {
      return withSavedSettings(given, (await scene.saved(given.signal)).settings);
    } catch (error) {
      scene.close();
      throw error;
    }
  }

  private openScene(
    input: SceneInput,
    camera: Camera | null | undefined,
    { variant, onWarning }: CheckedOptions,
  ): OpenScene {
    checkArguments(input, camera);
    if (isFile(input)) return this.cluster.openFile(input, onWarning);
    if (variant !== undefined) {
      throw new OptionError('a variant is chosen as its file is read; give it to loadModel, or give render the path');
    }
    const { tracer } = this.cluster;
    return new OpenScene(
      openLiveScene({ scene: input, cameras: camera ? [camera] : undefined }, tracer, onWarning),
      tracer,
    );
  }
}

const isFile = (scene: SceneInput): scene is string | Uint8Array =>
  typeof scene === 'string' || scene instanceof Uint8Array;

/** By flags rather than classes, since the caller may have their own copy of three. */
function checkArguments(scene: SceneInput, camera?: Camera | null): void {
  if (!isFile(scene) && !scene?.isObject3D) {
    throw new OptionError("render's first argument must be a three.js scene or object, or a file's path or bytes");
  }
  if (camera && !camera.isCamera) {
    throw new OptionError("render's second argument must be a three.js camera, or undefined; options come third");
  }
  if (camera && isFile(scene)) {
    throw new OptionError('a scene file takes no three.js camera; use the camera, lookFrom or lookAt option');
  }
}
