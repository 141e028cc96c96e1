// Rasterisers let light through whatever casts no shadow, so scenes made for them put meshes around their lights: a dome
// inside the sun and sky, a bulb around a point light. These are found by the solid angle that they cover.
import { Box3, Matrix4, Vector3 } from 'three';
import type { UpAxis } from '../camera/up-axis.js';
import { isBlack } from '../color.js';
import type { FlatMaterial } from '../flat-material.js';
import type { FlatInstances, FlatLight, Model } from '../flat-scene.js';
import { boundsOf, boxOfMesh } from './bounds.js';
import { SolidAngles } from './solid-angles.js';

/** Shares of all directions. A dome covers most of those that lead up, and a wall of a sky box a sixth of them all. */
const MIN_DOME_OVERHEAD = 0.4;
const MIN_DOME_PART = 0.1;
/** A bulb that glows may be open at its neck. One that does not might be a shade, unless it is closed and small. */
const MIN_BULB_COVER = 0.7;
const MIN_CLOSED_COVER = 0.99;
const MAX_PLAIN_BULB_SIZE = 0.1;
/** A dome this many times the size of the rest has room inside for the automatic camera. */
const MIN_BACKGROUND_DOME_SIZE = 6;

export interface EnclosedScene extends Model {
  materials: readonly FlatMaterial[];
  lights: readonly FlatLight[];
  /** Whether each material is a shader of the author's own, which takes no light unless it asks for it. */
  isShader: readonly boolean[];
  /** Where the scene's default camera is, if it has one. */
  eye?: Vector3;
  up: UpAxis;
}

/** Materials, by their indices. */
export interface Enclosures {
  domes: Set<number>;
  bulbs: Set<number>;
}

export function findEnclosures(scene: EnclosedScene): Enclosures {
  const angles = new SolidAngles(scene.meshes, scene.up);
  return { domes: findDomes(scene, angles), bulbs: findBulbs(scene, angles) };
}

function onlyGlows({ shading, emissive, baseColor }: FlatMaterial): boolean {
  return shading === 'unlit' || (!isBlack(emissive) && isBlack(baseColor));
}

/** Unlit surfaces that arch over the camera, or that face the rest of the model from all about it. */
function findDomes({ meshes, instances, materials, isShader, eye }: EnclosedScene, angles: SolidAngles): Set<number> {
  const isUnlit = ({ material }: FlatInstances): boolean => isShader[material] || onlyGlows(materials[material]);
  const candidates = instances.filter((batch) => isUnlit(batch) && batch.matrices.length <= 6 * 16);
  const rest = candidates.length > 0 ? instances.filter((batch) => !isUnlit(batch)) : [];
  if (rest.length === 0) return new Set();
  const reach = boundsOf({ meshes, instances: candidates });
  const middle = boundsOf({ meshes, instances: rest }).getCenter(new Vector3());

  for (const point of [eye, middle]) {
    if (!point || !reach.containsPoint(point)) continue;
    const sideOf = (signed: number): number => (point === eye ? Math.abs(signed) : -signed);
    const parts = candidates
      .map((batch) => ({ material: batch.material, ...angles.of(batch, point) }))
      .filter(({ winding }) => sideOf(winding) > MIN_DOME_PART);
    const overhead = parts.reduce((sum, part) => sum + sideOf(part.windingOverhead), 0);
    if (overhead > MIN_DOME_OVERHEAD) return new Set(parts.map(({ material }) => material));
  }
  return new Set();
}

/** Meshes that face outward from about a point or spot light. One that holds the camera too is a room. */
function findBulbs(scene: EnclosedScene, angles: SolidAngles): Set<number> {
  const { meshes, instances, materials, eye } = scene;
  const points = scene.lights.flatMap((light) => ('position' in light ? new Vector3(...light.position) : []));
  const bulbs = new Set<number>();
  if (points.length === 0) return bulbs;
  const lit = new Box3().setFromPoints(points);
  const modelSize = sizeOf(boundsOf(scene));
  const [box, toWorld] = [new Box3(), new Matrix4()];

  for (const batch of instances) {
    const material = materials[batch.material];
    const isGlass = material.transmission > 0;
    const glows = material.shading === 'unlit' || !isBlack(material.emissive) || scene.isShader[batch.material];
    if (letsLightOut(material)) continue;
    for (let at = 0; at < batch.matrices.length && !bulbs.has(batch.material); at += 16) {
      box.copy(boxOfMesh(meshes[batch.mesh])).applyMatrix4(toWorld.fromArray(batch.matrices, at));
      if (!box.intersectsBox(lit)) continue;
      if (!glows && !isGlass && sizeOf(box) > MAX_PLAIN_BULB_SIZE * modelSize) continue;
      const copy = { ...batch, matrices: batch.matrices.subarray(at, at + 16) };
      const cover = (point: Vector3): number => {
        if (!box.containsPoint(point)) return 0;
        // The two faces of a glass wall wind in opposite ways.
        return angles.of(copy, point)[isGlass ? 'outward' : 'winding'];
      };
      const needed = glows || isGlass ? MIN_BULB_COVER : MIN_CLOSED_COVER;
      if (points.some((point) => cover(point) > needed) && !(eye && cover(eye) > needed)) bulbs.add(batch.material);
    }
  }
  return bulbs;
}

/** Thin, smooth glass and blended surfaces need no help. */
function letsLightOut({ transmission, thickness, roughness, alphaMode, alpha }: FlatMaterial): boolean {
  return (transmission > 0 && thickness === 0 && roughness === 0) || (alphaMode === 'blend' && alpha < 0.5);
}

function sizeOf(box: Box3): number {
  return box.min.distanceTo(box.max);
}

/** The model without its domes, if they would leave the rest of it a speck in the automatic camera's picture. */
export function withoutDomes(model: Model, isDome: (material: number) => boolean): Model {
  const rest = { meshes: model.meshes, instances: model.instances.filter(({ material }) => !isDome(material)) };
  if (rest.instances.length === model.instances.length) return model;
  return sizeOf(boundsOf(model)) > MIN_BACKGROUND_DOME_SIZE * sizeOf(boundsOf(rest)) ? rest : model;
}
