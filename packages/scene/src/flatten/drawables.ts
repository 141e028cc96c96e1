import {
  type BatchedMesh,
  Color,
  type InstancedBufferGeometry,
  type InstancedMesh,
  Layers,
  type Light,
  type Line,
  type LOD,
  type Material,
  Matrix4,
  type Mesh,
  type Object3D,
  type Points,
  type Sprite,
} from 'three';
import type { WarningListener } from '../options.js';
import { label } from '../warnings.js';
import { isSky } from './daylight.js';
import { is, memo } from './objects.js';
import type { Pose } from './pose.js';
import { solidOf } from './solids.js';
import { EVERYTHING, type Range } from './triangles.js';

/** One drawing of a mesh: a plain mesh has one, and an InstancedMesh one for each instance. */
export interface Copy {
  matrix: Matrix4;
  color?: Color;
}

/** Copies of a mesh that have the same shape. */
export interface Drawable {
  mesh: Mesh;
  /** Its materials, each with the triangles that it covers. */
  parts: Map<Material, Range[]>;
  morphWeights: readonly number[];
  /** The iterator reuses one Copy. */
  copies(): Iterable<Copy>;
}

/** The meshes, lights and `Sky` that are visible on the camera's `layers`, in the order of a depth-first walk. */
export function findVisible(
  scene: Object3D,
  pose: Pose,
  warn: WarningListener,
  layers = new Layers(),
): { drawables: Drawable[]; lights: Light[]; sky?: Object3D } {
  const drawables: Drawable[] = [];
  const lights: Light[] = [];
  let sky: Object3D | undefined;
  const undrawn = new Map<string, Object3D[]>();

  const collect = (object: Object3D): void => {
    if (is<Light>(object, 'isLight')) lights.push(object);
    else if (isSky(object)) sky = object;
    else if (is<Points>(object, 'isPoints') || is<Line>(object, 'isLine'))
      drawables.push(...drawablesOf(solidOf(object, warn), pose));
    else if (is<Mesh>(object, 'isMesh') && !is<InstancedBufferGeometry>(object.geometry, 'isInstancedBufferGeometry')) {
      for (const drawable of drawablesOf(object, pose)) drawables.push(drawable);
    } else {
      const kind = undrawnKind(object);
      if (kind) memo(undrawn, kind, () => []).push(object);
    }
  };
  const visit = (object: Object3D): void => {
    if (object.layers.test(layers)) collect(object);
    // Of a LOD's levels, the finest is drawn whatever the distance.
    const levels = is<LOD>(object, 'isLOD') ? object.levels.map((level) => level.object) : [];
    for (const child of object.children) {
      if (levels.includes(child) ? child === levels[0] : pose.of(child).visible) visit(child);
    }
  };
  if (pose.of(scene).visible) visit(scene);

  for (const [kind, [first, ...others]] of undrawn) {
    warn(`${kind} cannot be drawn: ${label('object', first)}${others.length > 0 ? ` and ${others.length} more` : ''}`);
  }
  return { drawables, lights, sky };
}

function undrawnKind(object: Object3D): string | undefined {
  if (is<Sprite>(object, 'isSprite')) return 'Sprites';
  return is<Mesh>(object, 'isMesh') ? 'Meshes of InstancedBufferGeometry' : undefined;
}

function partsOf({ material, geometry }: Mesh): Drawable['parts'] {
  if (!Array.isArray(material)) return new Map([[material, [EVERYTHING]]]);
  const parts: Drawable['parts'] = new Map();
  for (const group of geometry.groups) {
    const covering = material[group.materialIndex ?? 0];
    if (covering) memo(parts, covering, () => []).push(group);
  }
  return parts;
}

function* drawablesOf(mesh: Mesh, pose: Pose): Iterable<Drawable> {
  const world = pose.world(mesh);
  const whole = { mesh, parts: partsOf(mesh), morphWeights: pose.of(mesh).morphTargetInfluences ?? [] };

  if (is<BatchedMesh>(mesh, 'isBatchedMesh')) {
    for (const [geometryId, ids] of batchesOf(mesh)) {
      const parts = new Map([[mesh.material, [mesh.getGeometryRangeAt(geometryId) as Range]]]);
      yield { ...whole, parts, copies: () => instancesOf(mesh, world, ids) };
    }
  } else if (!is<InstancedMesh>(mesh, 'isInstancedMesh')) {
    yield { ...whole, copies: () => [{ matrix: world }] };
  } else if (mesh.morphTexture) {
    for (const id of idsOf(mesh)) {
      const morphed = { morphTargetInfluences: (mesh.geometry.morphAttributes.position ?? []).map(() => 0) };
      mesh.getMorphAt(id, morphed as Mesh);
      yield { ...whole, morphWeights: morphed.morphTargetInfluences, copies: () => instancesOf(mesh, world, [id]) };
    }
  } else {
    yield { ...whole, copies: () => instancesOf(mesh, world, idsOf(mesh)) };
  }
}

function idsOf({ count, instanceMatrix }: InstancedMesh): number[] {
  return Array.from({ length: Math.min(count, instanceMatrix.count) }, (_, id) => id);
}

/** The visible instances of each geometry. three offers no public way to list them or to ask if they have colours. */
type BatchedInternals = {
  _instanceInfo: { active: boolean; visible: boolean; geometryIndex: number }[];
  _colorsTexture: unknown;
};

function batchesOf(mesh: BatchedMesh): Map<number, number[]> {
  const batches = new Map<number, number[]>();
  (mesh as unknown as BatchedInternals)._instanceInfo.forEach(({ active, visible, geometryIndex }, id) => {
    if (active && visible) memo(batches, geometryIndex, () => []).push(id);
  });
  return batches;
}

function* instancesOf(mesh: InstancedMesh | BatchedMesh, world: Matrix4, ids: readonly number[]): Iterable<Copy> {
  const hasColors = (mesh as InstancedMesh).instanceColor ?? (mesh as unknown as BatchedInternals)._colorsTexture;
  const copy = { matrix: new Matrix4(), color: hasColors ? new Color() : undefined };
  for (const id of ids) {
    mesh.getMatrixAt(id, copy.matrix);
    copy.matrix.premultiply(world);
    if (copy.color) mesh.getColorAt(id, copy.color);
    yield copy;
  }
}
