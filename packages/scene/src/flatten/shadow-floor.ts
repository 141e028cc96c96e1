import { Box3, Matrix4, Vector3 } from 'three';
import type { CameraSetup } from '../camera/camera-setup.js';
import { uprightToScene } from '../camera/up-axis.js';
import { DEFAULT_MATERIAL } from '../default-material.js';
import type { FlatMesh, FlatScene } from '../flat-scene.js';
import { SHADOW_CATCHER } from './materials.js';

/** How far the floor reaches from the model, in diagonals of the model: past the shadows of all but a setting sun. */
const FLOOR_REACH = 20;
/** The gap under the model, in diagonals, which keeps the floor from fighting with a flat base. */
const FLOOR_GAP = 1e-4;

const FLOOR: FlatMesh = {
  positions: new Float32Array([-1, 0, -1, -1, 0, 1, 1, 0, 1, 1, 0, -1]),
  indices: new Uint32Array([0, 1, 2, 0, 2, 3]),
  uvs: [],
};

export function withShadowFloor(scene: FlatScene, { shape, up }: CameraSetup): FlatScene {
  const bounds = new Box3(new Vector3(...shape.bounds.min), new Vector3(...shape.bounds.max));
  const diagonal = bounds.getSize(new Vector3()).length();
  const center = bounds.getCenter(new Vector3());
  center[up] = bounds.min[up] - FLOOR_GAP * diagonal;
  const reach = FLOOR_REACH * diagonal;
  const matrices = new Float64Array(
    new Matrix4().makeScale(reach, reach, reach).premultiply(uprightToScene(up)).setPosition(center).elements,
  );
  return {
    ...scene,
    meshes: [...scene.meshes, FLOOR],
    materials: [...scene.materials, { ...DEFAULT_MATERIAL, ...SHADOW_CATCHER }],
    instances: [...scene.instances, { mesh: scene.meshes.length, material: scene.materials.length, matrices }],
  };
}
