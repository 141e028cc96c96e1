import { type AnimationClip, Layers, type Light, type Object3D, type Scene } from 'three';
import type { SceneCamera } from '../camera/camera-setup.js';
import { chooseCamera } from '../camera/view.js';
import type { FlattenedScene } from '../flattened-scene.js';
import { checkDepth } from '../hierarchy.js';
import { type InputFile, inputsOf } from '../inputs.js';
import type {
  CameraOptions,
  FlattenOptions,
  Instant,
  LightingOptions,
  SceneSource,
  WarningListener,
} from '../options.js';
import { once } from '../warnings.js';
import { Animator } from './animator.js';
import { chooseClips, noteOnAlternatives } from './clips.js';
import { findVisible } from './drawables.js';
import { Environments } from './environment.js';
import { Slabs } from './glass.js';
import { flattenLights } from './lights.js';
import type { Surface } from './materials.js';
import { Meshes } from './meshes.js';
import { buildModel } from './model.js';
import { NearbyInstants } from './motion.js';
import { camerasIn } from './objects.js';
import { Pose } from './pose.js';
import { flattenCamera } from './scene-cameras.js';
import { type Choices, type PosedModel, type Snapshot, Stage } from './stage.js';
import { Textures } from './textures.js';

/** A scene's geometry at one instant, with its lights and materials still as three.js objects. */
interface PosedScene {
  pose: Pose;
  model: PosedModel & { surfaces: Surface[] };
  cameras: SceneCamera[];
  lights: Light[];
  sky?: Object3D;
}

/** Instants after the first at which an animation's reach is measured. */
const FRAMING_SAMPLES = 24;

/**
 * Gives a three.js scene as plain arrays, at any instant of its animation.
 *
 * Flat meshes use the geometry's own arrays where they can, so leave those alone until the frame is packed. A scene
 * with an `update` function is expected to write to them, and is copied.
 */
export class SceneFlattener {
  private readonly clips: readonly AnimationClip[];
  private readonly warn: WarningListener;
  private readonly animator: Animator;
  private readonly meshes: Meshes;
  private readonly textures: Textures;
  private readonly environments: Environments;
  private readonly slabs = new Slabs();
  private sequenceChoices?: Promise<Choices>;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly source: SceneSource,
    private options: FlattenOptions,
  ) {
    const { name = 'the scene', scene, update } = source;
    checkDepth(name, scene);
    this.clips = chooseClips(source, options.animation);
    this.warn = once(options.onWarning);
    this.animator = new Animator(scene, this.clips, this.warn);
    this.meshes = new Meshes(name, !update, this.warn);
    this.textures = new Textures(name, options.maxTextureSize ?? Infinity, this.warn, options.maxDecodedBytes);
    this.environments = new Environments(this.warn);
  }

  /** How long the motion that is playing lasts. */
  get durationSeconds(): number {
    return Math.max(this.animator.durationSeconds, this.source.durationSeconds ?? 0);
  }

  /** When the clips that are playing have their first key. */
  get firstKeySeconds(): number {
    return this.clips.flatMap(({ tracks }) => tracks).reduce((first, { times }) => Math.min(first, times[0]), Infinity);
  }

  /** Changes the camera and the lighting, and keeps the meshes and textures. Not during a call of `flatten`. */
  restage(options: CameraOptions & LightingOptions): void {
    const { maxTextureSize, animation, framing, up, sceneLights, backfaces, survey } = this.options;
    this.options = { ...options, maxTextureSize, animation, framing, up, sceneLights, backfaces, survey };
  }

  /** Every file that the scene, the models and textures in it, and the environment were read from. */
  async inputs(): Promise<InputFile[]> {
    return inputsOf(this.source, (await this.options.environment)?.inputs);
  }

  /**
   * The scene as it is at the call: every object has been read by the time this returns, and only decoding is left.
   * A scene with an `update` function is posed by it instead, and then calls run one after another.
   */
  flatten(instant: Instant = {}): Promise<FlattenedScene> {
    if (!this.source.update) return this.flattenNow(instant);
    const flat = this.queue.then(() => this.flattenNow(instant));
    // Waiting must neither fail with the last frame nor keep it alive.
    this.queue = Promise.allSettled([flat]).then(() => undefined);
    return flat;
  }

  /** Nothing but `update` may be awaited before the last snapshot is taken. */
  private async flattenNow(instant: Instant): Promise<FlattenedScene> {
    const { update, timeline } = this.source;
    const { turns = 0, motion } = instant;
    const current = timeline ? (timeline.current - 1) / timeline.fps : 0;
    const seconds = instant.seconds ?? (motion ? current : undefined);
    const stage = new Stage(this.options, this.environments, this.slabs, this.warn);
    const isSequence = (this.options.framing ?? 'still') !== 'still';
    if (isSequence && seconds !== undefined && !this.sequenceChoices) {
      if (update) await update(0);
      const start = this.snapshot(0);
      const poses: PosedModel[] = [start.model];
      for (const later of this.framingTimes(start.cameras)) {
        if (update) await update(later);
        poses.push(this.pose(later).model);
      }
      this.sequenceChoices = stage.choose(start, poses);
      this.sequenceChoices.catch(() => {});
    }
    if (update) await update(seconds ?? current);
    const snapshot = this.snapshot(seconds);

    const nearby = motion && new NearbyInstants(snapshot, motion, this.warn);
    for (const offset of nearby?.secondsWanted() ?? []) {
      if (update) await update((seconds as number) + offset);
      nearby?.add(this.snapshot(seconds, offset));
    }

    const own = nearby?.withVectors() ?? snapshot;
    const choosing = this.sequenceChoices ?? stage.choose(own, [own.model]);
    if (isSequence) this.sequenceChoices = choosing;
    const choices = await choosing.catch((error) => {
      this.sequenceChoices = undefined;
      throw error;
    });
    const assemble = (each: Snapshot, turned = 0): Promise<FlattenedScene> =>
      stage.assemble(each, choices, turns + turned);
    return { ...(await assemble(own)), ...(await nearby?.assembled(assemble)) };
  }

  private pose(seconds: number | undefined, offset = 0): PosedScene {
    const { scene, cameras: threeCameras = camerasIn(scene), update } = this.source;
    const pose = seconds === undefined ? new Pose() : this.animator.poseAt(seconds, Boolean(update), offset);
    const cameras = threeCameras.map((camera) => flattenCamera(camera, pose));
    const layers = new Layers();
    layers.mask = chooseCamera(cameras, this.options)?.layerMask ?? layers.mask;
    const { drawables, lights, sky } = findVisible(scene, pose, this.warn, layers);
    const model = buildModel(drawables, pose, this.meshes, this.warn);
    return { pose, model, cameras, sky, lights: this.options.sceneLights === false ? [] : lights };
  }

  private snapshot(seconds: number | undefined, offset = 0): Snapshot {
    const { pose, model, cameras, lights, sky } = this.pose(seconds, offset);
    const scene = this.source.scene as Partial<Scene>;
    const isDefaultPlaying = seconds !== undefined && this.options.animation === undefined;
    const alternatives = isDefaultPlaying && noteOnAlternatives(this.source, this.clips);
    if (alternatives) this.warn(alternatives);
    if (scene.fog) this.warn('fog is not supported, and is ignored');
    const decoded = Promise.all([
      this.textures.complete(model.surfaces, pose),
      this.environments.read(scene, sky, this.options),
    ]);
    // It is awaited later, unless something else has failed first.
    decoded.catch(() => {});
    const { glassShowsLighting, glassShadows } = this.source.scene.userData;
    return {
      model,
      cameras,
      decoded,
      glass: { glassShowsLighting, glassShadows },
      ...flattenLights(lights, pose, this.warn, this.options),
    };
  }

  /** Instants throughout the motion, or none if nothing is placed by the model's size. */
  private framingTimes(cameras: readonly SceneCamera[]): number[] {
    const { framing, lookFrom, lookAt, shadowFloor } = this.options;
    const isAutomatic = lookFrom ? !lookAt : !chooseCamera(cameras, this.options);
    const isMeasured = shadowFloor || isAutomatic || (framing === 'turntable' && !lookAt);
    const { durationSeconds } = this;
    const length = isMeasured && durationSeconds > 0 ? FRAMING_SAMPLES : 0;
    return Array.from({ length }, (_, sample) => durationSeconds * ((sample + 1) / FRAMING_SAMPLES));
  }
}
