import type { Material, Mesh, Object3D, SkinnedMesh } from 'three';
import type { FlatInstances, FlatMesh, Model } from '../flat-scene.js';
import type { WarningListener } from '../options.js';
import { label, nameOf } from '../warnings.js';
import { deformationOf } from './deformation.js';
import type { Copy, Drawable } from './drawables.js';
import { type Surface, surfaceOf } from './materials.js';
import type { Meshes } from './meshes.js';
import { memo } from './objects.js';
import type { Pose } from './pose.js';
import { visibilityOf } from './visibility.js';

interface Batch {
  matrices: number[];
  /** Stops at the last copy that has a colour. */
  colors: number[];
  names: string[];
  moving: boolean;
}

/** Gathers every copy of each mesh and material into one batch, whether three drew them as instances or one by one. */
export function buildModel(
  drawables: readonly Drawable[],
  pose: Pose,
  meshes: Meshes,
  warn: WarningListener,
): Model & { surfaces: Surface[] } {
  const surfaces = new Map<Material, Map<string, Surface>>();
  const surfaceFor = (mesh: Mesh, material: Material): Surface => {
    const visibility = visibilityOf(mesh, material, warn);
    const variants = memo(surfaces, material, () => new Map<string, Surface>());
    return memo(variants, JSON.stringify(visibility), () => {
      const surface = surfaceOf(pose.of(material), warn);
      const name = [...variants.values()][0]?.material.name ?? (material.name || `material ${surfaces.size}`);
      return { ...surface, material: { ...surface.material, ...visibility, name } };
    });
  };
  const unnamed = new Map<Mesh, string>();
  const batches = new Map<FlatMesh, Map<Surface, Batch>>();

  for (const { mesh, parts, morphWeights, copies } of drawables) {
    const deformation = deformationOf(mesh, morphWeights, pose);
    const moving = [mesh, ...((mesh as SkinnedMesh).skeleton?.bones ?? [])].some((object) => pose.isAnimated(object));
    const name = objectName(mesh) || memo(unnamed, mesh, () => `object ${unnamed.size + 1}`);
    for (const [material, ranges] of parts) {
      if (!pose.of(material).visible || material.colorWrite === false) continue;
      const surface = surfaceFor(mesh, material);
      const pieces = meshes.flatten({ mesh, ranges, needs: surface.needs, deformation });
      if (pieces.length === 0) continue;
      for (const { matrix, color } of copies()) {
        if (!matrix.elements.every(Number.isFinite)) {
          warn(`${label('mesh', mesh)} has a transform that is not finite, and is left out`);
        } else if (!isCollapsed(matrix.elements)) {
          for (const flat of pieces) {
            const bySurface = memo(batches, flat, () => new Map<Surface, Batch>());
            const batch = memo(bySurface, surface, (): Batch => ({ matrices: [], colors: [], names: [], moving }));
            addCopy(batch, { matrix, color }, name, moving);
          }
        }
      }
    }
  }
  meshes.endFrame();

  const drawn = new Map<Surface, number>();
  const instances = [...batches.values()].flatMap((bySurface, mesh) =>
    [...bySurface].map(([surface, batch]) => ({
      mesh,
      material: memo(drawn, surface, () => drawn.size),
      moving: batch.moving,
      names: batch.names,
      ...arraysOf(batch),
    })),
  );
  return { meshes: [...batches.keys()], instances, surfaces: [...drawn.keys()] };
}

function addCopy(batch: Batch, { matrix, color }: Copy, name: string, moving: boolean): void {
  const { matrices, colors } = batch;
  batch.moving ||= moving;
  batch.names.push(name);
  while (color && colors.length < (matrices.length / 16) * 3) colors.push(1);
  if (color) colors.push(color.r, color.g, color.b);
  matrices.push(...matrix.elements);
}

/** A glTF node with several primitives is a group of meshes, and only the group has the node's name. */
function objectName(mesh: Object3D): string {
  return nameOf(mesh.userData.name === undefined && mesh.parent?.userData.name !== undefined ? mesh.parent : mesh);
}

/** Scaling to nothing is how animations hide things. One flattened axis still leaves a surface. */
function isCollapsed(m: readonly number[]): boolean {
  return [0, 4, 8].filter((column) => m[column] === 0 && m[column + 1] === 0 && m[column + 2] === 0).length > 1;
}

function arraysOf({ matrices, colors }: Batch): Pick<FlatInstances, 'matrices' | 'colors'> {
  if (colors.length === 0) return { matrices: new Float64Array(matrices) };
  const padded = new Float32Array((matrices.length / 16) * 3).fill(1);
  padded.set(colors);
  return { matrices: new Float64Array(matrices), colors: padded };
}
