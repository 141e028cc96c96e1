import {
  BufferAttribute,
  BufferGeometry,
  type Camera,
  Color,
  DataTexture,
  Euler,
  FloatType,
  Group,
  InstancedBufferAttribute,
  InstancedMesh,
  type Material,
  Matrix4,
  Mesh,
  type Object3D,
  Scene,
  ShadowMaterial,
} from 'three';
import { memo } from '../../flatten/objects.js';
import { cameraOf, lightOf } from './lenses-and-lights.js';
import { materialOf } from './material.js';
import type { Asset, BlendObject, BlendSky, Snapshot } from './snapshot.js';

const Z_UP_TO_Y_UP = new Matrix4().set(1, 0, 0, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1);
const MATRIX_FLOATS = 16;

/** A three.js scene that shows one snapshot after another. Geometry and images that stay keep their identity. */
export class BlendScene {
  readonly scene = new Scene();
  /** The first follows the active camera, which markers may switch. */
  readonly cameras: Camera[] = [];
  readonly assets = new Map<string, Asset>();
  hasShadowCatcher = false;
  private readonly root = new Group();
  private readonly geometries = new WeakMap<Asset, BufferGeometry>();
  private readonly images = new WeakMap<Asset, DataTexture>();
  private readonly used = new Set<string>();

  constructor() {
    this.scene.add(placed(this.root, Z_UP_TO_Y_UP.elements));
  }

  show(snapshot: Snapshot): void {
    this.used.clear();
    this.root.children.length = 0;
    const materials = new Map<string, Material>();
    for (const object of snapshot.objects) {
      const { uvChannels, isShadowCatcher } = object;
      const slots = object.materials.map((name) => {
        // By its id a material is known again in the next frame.
        const uuid = JSON.stringify([name, uvChannels, isShadowCatcher]);
        const make = (): Material =>
          isShadowCatcher
            ? new ShadowMaterial()
            : materialOf(snapshot.materials[name], uvChannels, (key) => this.image(key));
        return memo(materials, uuid, () => Object.assign(make(), { uuid }));
      });
      this.root.add(Object.assign(this.meshOf(object, slots), { name: object.name, userData: object.userData }));
    }
    this.hasShadowCatcher = snapshot.objects.some(({ isShadowCatcher }) => isShadowCatcher);
    for (const light of snapshot.lights) this.root.add(placed(lightOf(light), light.matrix));
    this.showCameras(snapshot);
    this.showWorld(snapshot);
    for (const key of this.assets.keys()) if (!this.used.has(key)) this.assets.delete(key);
  }

  private asset(key: string): Asset {
    this.used.add(key);
    return this.assets.get(key) as Asset;
  }

  private meshOf(object: BlendObject, materials: Material[]): Mesh {
    const asset = this.asset(object.mesh);
    const geometry = memo(this.geometries, asset, () => geometryOf(asset));
    const { matrices } = this.asset(object.matrices).arrays;
    if (matrices.length === MATRIX_FLOATS) return placed(new Mesh(geometry, materials), matrices);
    const instanceMatrix = new InstancedBufferAttribute(matrices, MATRIX_FLOATS);
    return Object.assign(new InstancedMesh(geometry, materials, 0), { instanceMatrix, count: instanceMatrix.count });
  }

  /** Every texture that shows an image shares the source of this one, so that it is packed once. */
  private image(key: string): DataTexture {
    const asset = this.asset(key);
    return memo(this.images, asset, () => {
      const { width, height, scale = 1 } = asset.facts;
      const texture = new DataTexture(asset.arrays.pixels, width, height);
      if (asset.arrays.pixels instanceof Float32Array) texture.type = FloatType;
      return Object.assign(texture, { userData: { scale } });
    });
  }

  private showCameras({ cameras, hasActiveCamera }: Snapshot): void {
    this.cameras.splice(0, Infinity, ...cameras.map((camera) => placed(cameraOf(camera), camera.matrix)));
    // By its own name, a camera is itself after a cut too.
    if (hasActiveCamera) Object.assign(this.cameras[0], { name: 'active' }).userData.name = 'active';
    for (const camera of this.cameras) this.root.add(camera);
  }

  private showWorld({ world: { lighting, background } }: Snapshot): void {
    const { scene } = this;
    [scene.environment, scene.environmentRotation] = this.skyOf(lighting);
    const isSame = JSON.stringify(background) === JSON.stringify(lighting);
    [scene.background, scene.backgroundRotation] = isSame ? [null, new Euler()] : this.skyOf(background);
  }

  private skyOf(sky: BlendSky): [DataTexture, Euler] {
    // The flattener takes a colour for an environment, though three.js does not.
    if ('color' in sky) return [new Color(...sky.color) as unknown as DataTexture, new Euler()];
    const imageToWorld = new Matrix4().extractRotation(new Matrix4().fromArray(sky.rotation)).transpose();
    imageToWorld.premultiply(Z_UP_TO_Y_UP).multiply(Z_UP_TO_Y_UP.clone().transpose());
    return [this.image(sky.image), new Euler().setFromRotationMatrix(imageToWorld)];
  }
}

function placed<T extends Object3D>(object: T, matrix: ArrayLike<number>): T {
  object.matrix.fromArray(matrix);
  object.matrixAutoUpdate = false;
  return object;
}

function geometryOf({ facts: { triangleCounts = [] }, arrays: { index, ...attributes } }: Asset): BufferGeometry {
  const geometry = new BufferGeometry().setIndex(new BufferAttribute(index, 1));
  for (const [name, values] of Object.entries(attributes)) {
    geometry.setAttribute(name, new BufferAttribute(values, name.startsWith('uv') ? 2 : 3));
  }
  let start = 0;
  triangleCounts.forEach((count, slot) => {
    if (count > 0) geometry.addGroup(start, 3 * count, slot);
    start += 3 * count;
  });
  return geometry;
}
