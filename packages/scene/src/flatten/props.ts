import { type Box3, Matrix4, Vector3 } from 'three';
import { isBlack } from '../color.js';
import { DEFAULT_MATERIAL } from '../default-material.js';
import type { FlatMaterial } from '../flat-material.js';
import type { FlatCamera, FlatLight, FlatMesh, FlatScene } from '../flat-scene.js';
import { SHADOW_CATCHER } from './materials.js';

/** How far the floor reaches from the model, in diagonals of the model: past the shadows of all but a setting sun. */
const FLOOR_REACH = 20;
/** The gap under the model, in diagonals, which keeps the floor from fighting with a flat base. */
const FLOOR_GAP = 1e-4;
const CAMERA_LIGHT_RADIANCE = 0.5;

const FLOOR: FlatMesh = {
  positions: new Float32Array([-1, 0, -1, -1, 0, 1, 1, 0, 1, 1, 0, -1]),
  indices: new Uint32Array([0, 1, 2, 0, 2, 3]),
  uvs: [],
};

export function withShadowFloor(scene: FlatScene, bounds: Box3): FlatScene {
  const diagonal = bounds.getSize(new Vector3()).length();
  const center = bounds.getCenter(new Vector3()).setY(bounds.min.y - FLOOR_GAP * diagonal);
  const reach = FLOOR_REACH * diagonal;
  const matrices = new Float64Array(new Matrix4().makeScale(reach, reach, reach).setPosition(center).elements);
  return {
    ...scene,
    meshes: [...scene.meshes, FLOOR],
    materials: [...scene.materials, { ...DEFAULT_MATERIAL, ...SHADOW_CATCHER }],
    instances: [...scene.instances, { mesh: scene.meshes.length, material: scene.materials.length, matrices }],
  };
}

/** A light that casts no shadow that the camera can see, set for surfaces at `distance`. */
export function cameraLight({ matrix, projection }: FlatCamera, strength: number, distance: number): FlatLight {
  const lux = strength * CAMERA_LIGHT_RADIANCE * Math.PI;
  if (projection === 'orthographic') {
    return { kind: 'directional', direction: [-matrix[8], -matrix[9], -matrix[10]], lux: [lux, lux, lux] };
  }
  const candela = lux * distance * distance;
  const position = [matrix[12], matrix[13], matrix[14]] as const;
  return { kind: 'point', position, candela: [candela, candela, candela], range: Infinity, decay: 2 };
}

/**
 * Whether the scene's emitters are there to light it. A model's labels and indicator lamps are not: they glow through
 * a texture, no brighter than white, on a model that would be black without other light.
 */
export function emittersLight(materials: readonly FlatMaterial[]): boolean {
  const emitters = materials.filter(({ emissive }) => !isBlack(emissive));
  const isDecoration = ({ emissive, textures }: FlatMaterial): boolean =>
    Boolean(textures.emissive) && Math.max(...emissive) <= 1;
  const needsLight = ({ shading, emissive, textures }: FlatMaterial): boolean =>
    shading === 'lit' && (isBlack(emissive) || Boolean(textures.baseColor));
  return emitters.length > 0 && !(emitters.every(isDecoration) && materials.some(needsLight));
}
