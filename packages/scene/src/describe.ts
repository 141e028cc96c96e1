import type { PerspectiveCamera } from 'three';
import type { FlatScene, Vector } from './flat-scene.js';
import type { LoadedScene } from './options.js';
import { triangleCount } from './triangle-count.js';
import { nameOf } from './warnings.js';

export interface SceneDescription {
  /** As drawn, counting every copy. */
  triangles: number;
  /** As stored, counting each mesh once. */
  uniqueTriangles: number;
  meshes: number;
  instances: number;
  materials: number;
  emissiveMaterials: number;
  /** Those that are drawn. */
  textures: { count: number; bytes: number; longestSide: number };
  /** Null for an empty scene. */
  bounds: { min: Vector; max: Vector } | null;
  cameras: { name: string; projection: 'perspective' | 'orthographic'; position: Vector; fovDegrees?: number }[];
  lights: { name: string; kind: string; intensity: number; position: Vector }[];
  animations: { name: string; seconds: number }[];
  variants: readonly string[];
}

/** What a scene holds. `flat` is the same scene, flattened. */
export async function describeScene(scene: LoadedScene, flat: FlatScene): Promise<SceneDescription> {
  const [{ boundsOf }, { findVisible }, { Pose }] = await Promise.all([
    import('./flatten/bounds.js'),
    import('./flatten/drawables.js'),
    import('./flatten/pose.js'),
  ]);
  const { meshes, instances, materials } = flat;
  const pose = new Pose();
  const box = boundsOf(flat);
  const images = [...new Set(materials.flatMap(({ textures }) => Object.values(textures).map(({ image }) => image)))];
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

  return {
    triangles: sum(instances.map(({ mesh, matrices }) => (matrices.length / 16) * triangleCount(meshes[mesh]))),
    uniqueTriangles: sum(meshes.map(triangleCount)),
    meshes: meshes.length,
    instances: sum(instances.map(({ matrices }) => matrices.length / 16)),
    materials: materials.length,
    emissiveMaterials: materials.filter(({ emissive }) => Math.max(...emissive) > 0).length,
    textures: {
      count: images.length,
      bytes: sum(images.map(({ width, height }) => 4 * width * height)),
      longestSide: images.reduce((longest, { width, height }) => Math.max(longest, width, height), 0),
    },
    bounds: box.isEmpty() ? null : { min: box.min.toArray(), max: box.max.toArray() },
    cameras: scene.cameras.map((camera) => ({
      name: nameOf(camera),
      projection: 'fov' in camera ? 'perspective' : 'orthographic',
      position: pose.position(camera).toArray(),
      fovDegrees: (camera as Partial<PerspectiveCamera>).fov,
    })),
    lights: findVisible(scene.scene, pose, () => {}).lights.map((light) => ({
      name: nameOf(light),
      kind: light.type.replace('Light', '').replace('RectArea', 'rect-area').toLowerCase(),
      intensity: light.intensity,
      position: pose.position(light).toArray(),
    })),
    animations: scene.animations.map(({ name, duration }) => ({ name, seconds: duration })),
    variants: scene.variants,
  };
}
