import { type AnimationClip, Layers, type Light, type Scene } from 'three';
import type { CameraSetup, ModelShape, SceneCamera } from '../camera/camera-setup.js';
import { defaultViewpoint } from '../camera/framing.js';
import { orbitRadiansOf, placeCamera } from '../camera/place-camera.js';
import { chooseCamera } from '../camera/view.js';
import { isBlack } from '../color.js';
import type { FlatMaterial } from '../flat-material.js';
import type { FlatEnvironment, FlatSky, Model } from '../flat-scene.js';
import type { Adjustment, FlattenedScene } from '../flattened-scene.js';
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
import { Environments, standing, turned } from './environment.js';
import { flattenLights, type Lights } from './lights.js';
import type { Surface } from './materials.js';
import { Meshes } from './meshes.js';
import { buildModel } from './model.js';
import { shapeOf } from './model-shape.js';
import { camerasIn } from './objects.js';
import { lightsItself } from './own-light.js';
import { Pose } from './pose.js';
import { measureDepths } from './raycast.js';
import { flattenCamera } from './scene-cameras.js';
import { withShadowFloor } from './shadow-floor.js';
import { studioSky } from './studio-sky.js';
import { Textures } from './textures.js';

/** A scene's geometry at one instant, with its lights and materials still as three.js objects. */
interface PosedScene {
  pose: Pose;
  model: Model;
  cameras: SceneCamera[];
  surfaces: Surface[];
  lights: Light[];
}

/** One instant, which later changes to the scene's objects do not affect. */
interface Snapshot extends Lights {
  model: Model;
  cameras: SceneCamera[];
  lightTypes: string[];
  decoded: Promise<[FlatMaterial[], Partial<FlatEnvironment>]>;
}

/** What is decided once for a whole sequence, so that a frame looks the same whichever frames were rendered with it. */
interface SequenceChoices {
  shape: ModelShape;
  defaultSky: FlatSky;
  medianDepth?: number;
}

/** Instants after the first at which an animation's reach is measured. */
const FRAMING_SAMPLES = 24;
const QUARTER_TURN = Math.PI / 2;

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
  private sequenceChoices?: Promise<SequenceChoices>;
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
    this.textures = new Textures(name, options.maxTextureSize ?? Infinity, this.warn);
    this.environments = new Environments(this.warn);
  }

  /** How long the motion that is playing lasts. */
  get durationSeconds(): number {
    return Math.max(this.animator.durationSeconds, this.source.durationSeconds ?? 0);
  }

  /** Changes the camera and the lighting, and keeps the meshes and textures. Not during a call of `flatten`. */
  restage(options: CameraOptions & LightingOptions): void {
    const { maxTextureSize, animation, framing, up, sceneLights, backfaces } = this.options;
    this.options = { ...options, maxTextureSize, animation, framing, up, sceneLights, backfaces };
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

  adjust(_: Adjustment): Promise<FlattenedScene> {
    return this.flatten();
  }

  /** Nothing but `update` may be awaited before the last snapshot is taken. */
  private async flattenNow({ seconds, turns = 0 }: Instant): Promise<FlattenedScene> {
    const { update } = this.source;
    const isSequence = (this.options.framing ?? 'still') !== 'still';
    if (isSequence && seconds !== undefined && !this.sequenceChoices) {
      if (update) await update(0);
      const start = this.snapshot(0);
      const poses = [start.model];
      for (const later of this.framingTimes(start.cameras)) {
        if (update) await update(later);
        poses.push(this.pose(later).model);
      }
      this.sequenceChoices = this.choose(start, poses);
      this.sequenceChoices.catch(() => {});
    }
    if (update) await update(seconds ?? 0);
    const snapshot = this.snapshot(seconds);
    const choices = this.sequenceChoices ?? this.choose(snapshot, [snapshot.model]);
    if (isSequence) this.sequenceChoices = choices;
    return this.assemble(snapshot, await choices, turns);
  }

  private pose(seconds: number | undefined): PosedScene {
    const { scene, cameras: threeCameras = camerasIn(scene), update } = this.source;
    const pose = seconds === undefined ? new Pose() : this.animator.poseAt(seconds, Boolean(update));
    const cameras = threeCameras.map((camera) => flattenCamera(camera, pose));
    const layers = new Layers();
    layers.mask = chooseCamera(cameras, this.options)?.layerMask ?? layers.mask;
    const { drawables, lights } = findVisible(scene, pose, this.warn, layers);
    const { surfaces, ...model } = buildModel(drawables, pose, this.meshes, this.warn);
    return { pose, model, cameras, surfaces, lights };
  }

  private snapshot(seconds: number | undefined): Snapshot {
    const { pose, model, cameras, surfaces, lights } = this.pose(seconds);
    const scene = this.source.scene as Partial<Scene>;
    const isDefaultPlaying = seconds !== undefined && this.options.animation === undefined;
    const alternatives = isDefaultPlaying && noteOnAlternatives(this.source, this.clips);
    if (alternatives) this.warn(alternatives);
    if (scene.fog) this.warn('fog is not supported, and is ignored');
    const decoded = Promise.all([this.textures.complete(surfaces, pose), this.environments.read(scene, this.options)]);
    // It is awaited later, unless something else has failed first.
    decoded.catch(() => {});
    return {
      model,
      cameras,
      decoded,
      lightTypes: lights.map(({ type }) => type),
      ...flattenLights(lights, pose, this.warn),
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

  private async choose(snapshot: Snapshot, poses: readonly Model[]): Promise<SequenceChoices> {
    const [materials, { lighting }] = await snapshot.decoded;
    const shape = shapeOf(poses);
    const setup = this.setupOf(snapshot, shape);
    const depths = this.options.cameraLight
      ? measureDepths({ ...snapshot.model, materials, cameraSetup: setup }, this.options)
      : {};
    const defaultSky = lighting ? NO_SKY : this.chooseSky(snapshot, materials, setup);
    return { shape, defaultSky, medianDepth: depths.median };
  }

  private setupOf({ cameras }: Snapshot, shape: ModelShape): CameraSetup {
    return { cameras, shape, up: this.options.up ?? 'y', isTurntable: this.options.framing === 'turntable' };
  }

  private async assemble(snapshot: Snapshot, choices: SequenceChoices, turns: number): Promise<FlattenedScene> {
    const { model } = snapshot;
    const [materials, skies] = await snapshot.decoded;
    if (model.instances.length === 0) this.warn('the scene has no visible triangles');
    const cameraSetup = this.setupOf(snapshot, choices.shape);
    const { middle } = measureDepths({ ...model, materials, cameraSetup }, { ...this.options, cameraLight: 0 });
    const placement = placeCamera(cameraSetup, this.options, { middle, median: choices.medianDepth }, turns);
    const lights = placement.light ? [...snapshot.lights, placement.light] : snapshot.lights;

    const chosen = { ...skies, lighting: skies.lighting ?? choices.defaultSky };
    const { lighting, background } = this.environments.complete(chosen, snapshot.ambient, this.options);
    const turn = (sky: FlatSky): FlatSky => turned(sky, orbitRadiansOf(turns), cameraSetup.up);
    const environment = { lighting: turn(lighting), background: background && turn(background) };
    const flat = { ...model, materials, lights, environment, camera: placement.camera };
    const hasCatcher = materials.some(({ shading }) => shading === 'shadow-catcher');
    if (hasCatcher && !this.options.shadowFloor) {
      this.warn('a ShadowMaterial is drawn matte grey; with --floor it shows only its shadows');
    }
    const whole = this.options.shadowFloor && !hasCatcher ? withShadowFloor(flat, cameraSetup) : flat;
    return { ...whole, cameraSetup, placement };
  }

  /** The studio for a scene that does not light itself, turned so that its key light is on the side that is shown. */
  private chooseSky({ model, lightTypes }: Snapshot, materials: readonly FlatMaterial[], setup: CameraSetup): FlatSky {
    const hasCamera = setup.cameras.length > 0;
    if (lightsItself(model, materials, lightTypes, hasCamera)) return NO_SKY;
    if (lightTypes.length > 0 || materials.some(({ emissive }) => !isBlack(emissive))) {
      this.warn("the scene's own light is too little to show it, so the studio sky does; --env 0,0,0 turns that off");
    }
    const { x, z } = defaultViewpoint(setup);
    const quarterTurns = hasCamera ? 0 : Math.round(Math.atan2(x, z) / QUARTER_TURN);
    return turned(standing({ color: [1, 1, 1], map: studioSky() }, setup.up), quarterTurns * QUARTER_TURN, setup.up);
  }
}

const NO_SKY: FlatSky = { color: [0, 0, 0] };
