import type { AnimationClip, Camera, Light, Scene } from 'three';
import { isBlack } from '../color.js';
import type { FlatMaterial } from '../flat-material.js';
import type { FlatScene, FlatSky } from '../flat-scene.js';
import type { FlattenOptions, Instant, SceneSource, WarningListener } from '../options.js';
import { once } from '../warnings.js';
import { Animator } from './animator.js';
import { chooseCamera } from './camera.js';
import { CameraRig } from './camera-rig.js';
import { noteOnAlternatives } from './clips.js';
import { findVisible } from './drawables.js';
import { Environments, turned } from './environment.js';
import { flattenLights } from './lights.js';
import type { Surface } from './materials.js';
import { Meshes } from './meshes.js';
import { buildModel, type Model } from './model.js';
import { camerasIn } from './objects.js';
import { lightsItself } from './own-light.js';
import { Pose } from './pose.js';
import { withShadowFloor } from './shadow-floor.js';
import { studioSky } from './studio-sky.js';
import { Subject } from './subject.js';
import { Textures } from './textures.js';

interface Snapshot {
  pose: Pose;
  model: Model;
  surfaces: Surface[];
  lights: Light[];
}

/** Instants after the first at which an animation's reach is measured. */
const FRAMING_SAMPLES = 24;
const QUARTER_TURN = Math.PI / 2;

/** Flattens one scene, an instant at a time. The framing, the floor and the choice of sky are settled once. */
export class Stage {
  private readonly warn: WarningListener;
  private readonly cameras: readonly Camera[];
  private readonly camera: Camera | undefined;
  private readonly animator: Animator;
  private readonly meshes: Meshes;
  private readonly textures: Textures;
  private readonly environments: Environments;
  private subject?: Subject;
  private rig?: CameraRig;
  private defaultSky?: FlatSky;

  constructor(
    private readonly source: SceneSource,
    private readonly clips: readonly AnimationClip[],
    private readonly options: FlattenOptions,
  ) {
    const { name = 'the scene', scene, cameras = camerasIn(scene), update } = source;
    this.warn = once(options.onWarning);
    this.cameras = cameras;
    this.camera = chooseCamera(cameras, options);
    this.animator = new Animator(scene, clips, this.warn);
    this.meshes = new Meshes(name, !update, this.warn);
    this.textures = new Textures(name, options.maxTextureSize ?? Infinity, this.warn);
    this.environments = new Environments(options, this.warn);
  }

  async flatten({ seconds, turns = 0 }: Instant): Promise<FlatScene> {
    // A sequence is settled on its start, so that a frame looks the same whichever frames were rendered with it.
    if (!this.subject && seconds !== undefined && (this.options.framing ?? 'still') !== 'still') {
      this.subject = new Subject(await this.posesToFit(), this.options);
      if (seconds !== 0) await this.flatten({ seconds: 0 });
    }
    const snapshot = await this.snapshot(seconds);
    const { pose, model } = snapshot;
    const scene = this.source.scene as Partial<Scene>;
    const isDefaultPlaying = seconds !== undefined && this.options.animation === undefined;
    const alternatives = isDefaultPlaying && noteOnAlternatives(this.source, this.clips);
    if (alternatives) this.warn(alternatives);
    if (scene.fog) this.warn('fog is not supported, and is ignored');
    if (model.instances.length === 0) this.warn('the scene has no visible triangles');

    this.subject ??= new Subject([model], this.options);
    const { subject } = this;
    this.rig ??= new CameraRig(this.camera, subject, this.options);
    // Turning the camera and the sky the other way looks the same as turning the model, and changes no geometry.
    const orbit = -2 * Math.PI * (turns % 1);
    const { camera, light } = this.rig.shoot(model, pose, orbit);
    const { lights, domes } = flattenLights(snapshot.lights, pose, this.warn);
    if (light) lights.push(light);

    const materials = await this.textures.complete(snapshot.surfaces, pose);
    const { lighting, background } = await this.environments.flatten(
      scene,
      domes,
      () => (this.defaultSky ??= this.chooseSky(snapshot, materials, subject)),
    );
    const environment = { lighting: turned(lighting, orbit), background: background && turned(background, orbit) };
    const flat = { ...model, materials, lights, environment, camera };
    const hasCatcher = materials.some(({ shading }) => shading === 'shadow-catcher');
    if (hasCatcher && !this.options.shadowFloor) {
      this.warn('a ShadowMaterial is drawn matte grey; with --floor it shows only its shadows');
    }
    return this.options.shadowFloor && !hasCatcher ? withShadowFloor(flat, subject.bounds) : flat;
  }

  private async snapshot(seconds: number | undefined): Promise<Snapshot> {
    await this.source.update?.(seconds ?? 0);
    const pose = seconds === undefined ? new Pose() : this.animator.poseAt(seconds, Boolean(this.source.update));
    const { drawables, lights } = findVisible(this.source.scene, pose, this.warn, this.camera?.layers);
    const { surfaces, ...model } = buildModel(drawables, pose, this.meshes, this.warn);
    return { pose, model, surfaces, lights };
  }

  /** The model throughout its motion, or only at the start if nothing is placed by its size. */
  private async posesToFit(): Promise<Model[]> {
    const { framing, lookFrom, lookAt, shadowFloor } = this.options;
    const isMeasured = shadowFloor || (lookFrom ? !lookAt : !this.camera) || (framing === 'turntable' && !lookAt);
    const durationSeconds = Math.max(this.animator.durationSeconds, this.source.durationSeconds ?? 0);
    const samples = isMeasured && durationSeconds > 0 ? FRAMING_SAMPLES : 0;
    const poses: Model[] = [];
    for (let sample = 0; sample <= samples; sample++) {
      poses.push((await this.snapshot(durationSeconds * (sample / FRAMING_SAMPLES))).model);
    }
    return poses;
  }

  /** The studio for a scene that does not light itself, turned so that its key light is on the side that is shown. */
  private chooseSky({ model, lights }: Snapshot, materials: readonly FlatMaterial[], subject: Subject): FlatSky {
    const hasCamera = this.cameras.length > 0;
    if (lightsItself(model, materials, lights, hasCamera)) return { color: [0, 0, 0] };
    if (lights.length > 0 || materials.some(({ emissive }) => !isBlack(emissive))) {
      this.warn("the scene's own light is too little to show it, so the studio sky does; --env 0,0,0 turns that off");
    }
    const quarterTurns = hasCamera
      ? 0
      : Math.round(Math.atan2(subject.viewpoint.x, subject.viewpoint.z) / QUARTER_TURN);
    return turned({ color: [1, 1, 1], map: studioSky() }, quarterTurns * QUARTER_TURN);
  }
}
