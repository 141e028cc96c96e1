import { type AnimationClip, type Camera, type Light, Matrix4, type Scene, Vector3 } from 'three';
import { isBlack } from '../color.js';
import type { FlatCamera, FlatScene } from '../flat-scene.js';
import type { FlattenOptions, Instant, SceneSource, WarningListener } from '../options.js';
import { once } from '../warnings.js';
import { Animator } from './animator.js';
import { chooseCamera, type Subject, type View, viewOf } from './camera.js';
import { findVisible } from './drawables.js';
import { Environments, turned } from './environment.js';
import { boxOf, type Extent, extentOf, sweptAbout, unionOf } from './extent.js';
import { flattenLights } from './lights.js';
import type { Surface } from './materials.js';
import { Meshes } from './meshes.js';
import { buildModel, type Model } from './model.js';
import { camerasIn } from './objects.js';
import { Pose } from './pose.js';
import { cameraLight, emittersLight, withShadowFloor } from './props.js';
import { depthAt } from './raycast.js';
import { Textures } from './textures.js';

interface Snapshot extends Model {
  pose: Pose;
  surfaces: Surface[];
  lights: Light[];
}

/** Instants at which an animation's reach is measured. */
const FRAMING_SAMPLES = 24;
/** Points of the view whose median depth sets the camera light. */
const PROBES = [
  [0, 0],
  [-0.6, -0.5],
  [0.6, -0.5],
  [-0.6, 0.5],
  [0.6, 0.5],
] as const;
const UNIT_SPHERE: Extent = (direction) => direction.length();

/** Flattens one scene, an instant at a time. What the first instant settles (framing, floor, lighting) then stays. */
export class Stage {
  private readonly warn: WarningListener;
  private readonly camera: Camera | undefined;
  private readonly animator: Animator;
  private readonly meshes: Meshes;
  private readonly textures: Textures;
  private readonly environments: Environments;
  private extent?: Extent;
  private measured?: Subject;
  private automaticView?: View;
  private lightDistance?: number;
  private wantsStudio?: boolean;

  constructor(
    private readonly source: SceneSource,
    clips: readonly AnimationClip[],
    private readonly durationSeconds: number,
    private readonly options: FlattenOptions,
  ) {
    const { name = 'the scene', scene, cameras = camerasIn(scene), update } = source;
    this.warn = once(options.onWarning);
    this.camera = chooseCamera(cameras, options);
    this.animator = new Animator(scene, clips, this.warn);
    this.meshes = new Meshes(name, !update, this.warn);
    this.textures = new Textures(name, options.maxTextureSize ?? Infinity, this.warn);
    this.environments = new Environments(options, this.warn);
  }

  async flatten({ seconds, turns = 0 }: Instant): Promise<FlatScene> {
    const scene = this.source.scene as Partial<Scene>;
    this.extent ??= await this.reachOfMotion(seconds);
    const snapshot = await this.snapshot(seconds);
    const { pose, meshes, instances } = snapshot;
    this.extent ??= extentOf({ meshes, instances });
    if (scene.fog) this.warn('fog is not supported, and is ignored');
    if (instances.length === 0) this.warn('the scene has no visible triangles');

    // Turning the camera and the sky the other way looks the same as turning the model, and changes no geometry.
    const orbit = -2 * Math.PI * (turns % 1);
    const { lights, domes } = flattenLights(snapshot.lights, pose, this.warn);
    const still = this.cameraFor(snapshot);
    const camera = orbit === 0 ? still : this.orbited(still, orbit);
    if (this.options.cameraLight) {
      this.lightDistance ??= this.typicalDepth(snapshot, still);
      lights.push(cameraLight(camera, this.options.cameraLight, this.lightDistance));
    }

    const materials = await this.textures.complete(snapshot.surfaces, pose);
    const { lighting, background } = await this.environments.flatten(scene, domes, () => {
      this.wantsStudio ??= snapshot.lights.length === 0 && !emittersLight(materials);
      if (this.wantsStudio && materials.some(({ emissive }) => !isBlack(emissive))) {
        this.warn('only textures glow in this scene, so the studio sky lights it; --env 0,0,0 turns that off');
      }
      return this.wantsStudio;
    });
    const environment = { lighting: turned(lighting, orbit), background: background && turned(background, orbit) };
    const flat = { meshes, instances, materials, lights, environment, camera };
    return this.options.shadowFloor ? withShadowFloor(flat, this.subject().bounds) : flat;
  }

  private async snapshot(seconds: number | undefined): Promise<Snapshot> {
    await this.source.update?.(seconds ?? 0);
    const pose = seconds === undefined ? new Pose() : this.animator.poseAt(seconds, Boolean(this.source.update));
    const { drawables, lights } = findVisible(this.source.scene, pose, this.warn);
    return { pose, lights, ...buildModel(drawables, pose, this.meshes, this.warn) };
  }

  /** Everywhere that the model goes, if it moves and something must be placed to suit. */
  private async reachOfMotion(seconds: number | undefined): Promise<Extent | undefined> {
    const { framing = 'still', lookFrom, lookAt, shadowFloor } = this.options;
    const isNeeded = shadowFloor || (lookFrom ? !lookAt : !this.camera) || (framing === 'turntable' && !lookAt);
    if (framing === 'still' || seconds === undefined || this.durationSeconds === 0 || !isNeeded) return undefined;
    const extents: Extent[] = [];
    for (let sample = 0; sample <= FRAMING_SAMPLES; sample++) {
      extents.push(extentOf(await this.snapshot((this.durationSeconds * sample) / FRAMING_SAMPLES)));
    }
    return unionOf(extents);
  }

  private subject(): Subject {
    if (!this.measured) {
      let extent = this.extent ?? UNIT_SPHERE;
      let bounds = boxOf(extent);
      if (bounds.isEmpty() || bounds.min.equals(bounds.max)) [extent, bounds] = [UNIT_SPHERE, boxOf(UNIT_SPHERE)];
      this.measured = { extent, bounds };
      if (this.options.framing === 'turntable') this.measured.extent = sweptAbout(extent, this.pivot());
    }
    return this.measured;
  }

  private pivot(): Vector3 {
    const { lookAt } = this.options;
    return lookAt ? new Vector3(...lookAt) : this.subject().bounds.getCenter(new Vector3());
  }

  private cameraFor(snapshot: Snapshot): FlatCamera {
    const { camera, options } = this;
    const view = this.automaticView ?? viewOf(camera, snapshot.pose, () => this.subject(), options);
    if (!camera) this.automaticView = view;
    const apertureRadius: number = options.apertureRadius ?? camera?.userData.apertureRadius ?? 0;
    const pinhole = { ...view, apertureRadius: 0, focusDistance: 1 };
    if (apertureRadius === 0) return pinhole;

    const focusDistance: number =
      options.focusDistance ??
      (options.lookAt ? this.pivotDepth(view) : camera?.userData.focusDistance) ??
      depthAt(snapshot, pinhole, 0, 0);
    return { ...view, apertureRadius, focusDistance: focusDistance < Infinity ? focusDistance : this.pivotDepth(view) };
  }

  private typicalDepth(model: Model, camera: FlatCamera): number {
    const depths = PROBES.map(([x, y]) => depthAt(model, camera, x * this.options.aspect, y)).filter(Number.isFinite);
    return depths.sort((a, b) => a - b)[depths.length >> 1] ?? this.pivotDepth(camera);
  }

  private pivotDepth({ matrix }: View): number {
    return Math.abs(this.pivot().applyMatrix4(new Matrix4().fromArray(matrix).invert()).z) || 1;
  }

  private orbited(camera: FlatCamera, radians: number): FlatCamera {
    const pivot = this.pivot();
    const about = new Matrix4()
      .makeRotationY(radians)
      .setPosition(pivot)
      .multiply(new Matrix4().makeTranslation(pivot.negate()));
    return { ...camera, matrix: about.multiply(new Matrix4().fromArray(camera.matrix)).elements };
  }
}
