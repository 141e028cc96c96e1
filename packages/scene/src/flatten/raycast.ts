import { Matrix4, Ray, Vector3 } from 'three';
import type { View, ViewDepths } from '../camera/camera-setup.js';
import { needsDepths } from '../camera/place-camera.js';
import { viewOf } from '../camera/view.js';
import type { Model } from '../flat-scene.js';
import type { FlattenedScene } from '../flattened-scene.js';
import type { CameraOptions } from '../options.js';
import { boxOfMesh } from './bounds.js';

/** The points of a view whose depths are measured, its middle first. */
const DEPTH_POINTS = [
  [0, 0],
  [-0.6, -0.5],
  [0.6, -0.5],
  [-0.6, 0.5],
  [0.6, 0.5],
] as const;

/** What `placeCamera` needs to know of the view that the options give. It casts rays only if `needsDepths` says so. */
export function measureDepths(
  { meshes, instances, materials, cameraSetup }: Pick<FlattenedScene, keyof Model | 'materials' | 'cameraSetup'>,
  options: CameraOptions,
): ViewDepths {
  if (!needsDepths(cameraSetup, options)) return {};
  const model = {
    meshes,
    instances: instances.filter(
      ({ material }) =>
        materials[material].shading !== 'shadow-catcher' && !materials[material].hiddenFrom?.includes('camera'),
    ),
  };
  const view = viewOf(cameraSetup, options);
  const points = options.cameraLight ? DEPTH_POINTS : DEPTH_POINTS.slice(0, 1);
  const depths = points.map(([x, y]) => depthAt(model, view, x * options.aspect, y));
  const hits = depths.filter(Number.isFinite).sort((a, b) => a - b);
  return { middle: depths[0] < Infinity ? depths[0] : undefined, median: hits[hits.length >> 1] };
}

/**
 * How far along the camera's axis the first surface lies, at a point of the view: (0, 0) is its middle and (0, 1) its
 * top. Infinity for a miss. It tests every triangle of the meshes in the way, which suits a handful of rays.
 */
export function depthAt({ meshes, instances }: Model, camera: View, x: number, y: number): number {
  const across = new Vector3(camera.shift[0] + x * camera.halfHeight, camera.shift[1] + y * camera.halfHeight, 0);
  const view =
    camera.projection === 'perspective' ? new Ray(new Vector3(), across.setZ(-1).normalize()) : new Ray(across);
  view.recast(camera.near);
  const cameraToWorld = new Matrix4().fromArray(camera.matrix);
  const worldToCamera = cameraToWorld.clone().invert();
  const [toCamera, toObject, ray] = [new Matrix4(), new Matrix4(), new Ray()];
  const [a, b, c, hit] = [new Vector3(), new Vector3(), new Vector3(), new Vector3()];

  let depth = Infinity;
  for (const { mesh, matrices } of instances) {
    for (let offset = 0; offset < matrices.length; offset += 16) {
      toCamera.fromArray(matrices, offset).premultiply(worldToCamera);
      ray.copy(view).applyMatrix4(toObject.copy(toCamera).invert());
      if (!ray.intersectsBox(boxOfMesh(meshes[mesh]))) continue;
      const { positions, indices } = meshes[mesh];
      for (let i = 0; i < indices.length; i += 3) {
        a.fromArray(positions, 3 * indices[i]);
        b.fromArray(positions, 3 * indices[i + 1]);
        c.fromArray(positions, 3 * indices[i + 2]);
        if (ray.intersectTriangle(a, b, c, false, hit)) depth = Math.min(depth, -hit.applyMatrix4(toCamera).z);
      }
    }
  }
  return depth;
}
