import { Matrix4 } from 'three';
import { MIRROR_ROUGHNESS } from '../default-material.js';
import type { FlatMaterial } from '../flat-material.js';
import type { FlatInstances, FlatLight, FlatMesh, FlatScene } from '../flat-scene.js';
import type { LightingOptions } from '../options.js';
import { selectCopies } from './copies.js';
import { memo } from './objects.js';
import { type Piece, paneThickness, piecesOf } from './panes.js';

/** Thicknesses that agree to this many digits share a material. */
const THICKNESS_DIGITS = 3;
/** Through smoother glass than this, a light with no size arrives only as rare bright specks. */
const MIN_SAMPLING_ROUGHNESS = 0.2;
export const SHUT_OUT =
  'solid glass that is curved or rough shuts out the lights that have no size, and so casts a full shadow. ' +
  'Add --glass-shadows straight to let their light through, or give them a size with --sun-angle or --light-radius';

/** The pieces of a mesh that have one `slabThickness`, and the copies in which they do. */
interface Part {
  pieces: number[];
  thickness?: number;
  copies: number[];
}

/** Gives `slabThickness` to the glass that light goes straight through: panes, or with the option all of it. */
export class Slabs {
  private readonly pieces = new WeakMap<FlatMesh, Piece[]>();
  private readonly submeshes = new WeakMap<FlatMesh, Map<string, FlatMesh>>();

  mark(scene: FlatScene, glassShadows: LightingOptions['glassShadows']): FlatScene {
    if (!scene.materials.some(({ transmission }) => transmission > 0)) return scene;
    const isStraight = glassShadows === 'straight';
    const meshes = new Map<FlatMesh, number>();
    const materials = [...scene.materials];
    const slabs = new Map<string, number>();
    const slabOf = (material: number, slabThickness: number): number =>
      memo(slabs, `${material} ${slabThickness}`, () => materials.push({ ...materials[material], slabThickness }) - 1);

    const instances = scene.instances.flatMap((group): FlatInstances[] => {
      const whole = scene.meshes[group.mesh];
      const placeOf = (mesh: FlatMesh): number => memo(meshes, mesh, () => meshes.size);
      if (!mayBeSlab(materials[group.material], isStraight)) return [{ ...group, mesh: placeOf(whole) }];
      return this.partsOf(whole, materials[group.material], group.matrices, isStraight).map(
        ({ pieces, thickness, copies }) => ({
          ...selectCopies(group, copies),
          mesh: placeOf(this.submesh(whole, pieces)),
          material: thickness === undefined ? group.material : slabOf(group.material, thickness),
        }),
      );
    });
    return { ...scene, meshes: [...meshes.keys()], materials, instances };
  }

  private partsOf(mesh: FlatMesh, material: FlatMaterial, matrices: Float64Array, isStraight: boolean): Part[] {
    const pieces = memo(this.pieces, mesh, () => piecesOf(mesh));
    const parts = new Map<string, Part>();
    for (let copy = 0; copy < matrices.length / 16; copy++) {
      const toWorld = new Matrix4().fromArray(matrices, 16 * copy);
      const byThickness = new Map<number | undefined, number[]>();
      pieces.forEach((piece, index) => {
        memo(byThickness, thicknessOf(piece, toWorld, material, isStraight), () => []).push(index);
      });
      for (const [thickness, alike] of byThickness) {
        memo(parts, `${thickness} ${alike}`, (): Part => ({ pieces: alike, thickness, copies: [] })).copies.push(copy);
      }
    }
    return [...parts.values()];
  }

  private submesh(mesh: FlatMesh, chosen: number[]): FlatMesh {
    const pieces = this.pieces.get(mesh) as Piece[];
    if (chosen.length === pieces.length) return mesh;
    const known = memo(this.submeshes, mesh, () => new Map<string, FlatMesh>());
    return memo(known, String(chosen), () => {
      const corners = chosen.flatMap((piece) => pieces[piece].triangles).flatMap((t) => [3 * t, 3 * t + 1, 3 * t + 2]);
      return { ...mesh, indices: Uint32Array.from(corners, (corner) => mesh.indices[corner]) };
    });
  }
}

function mayBeSlab(material: FlatMaterial, isStraight: boolean): boolean {
  return material.transmission > 0 && (isStraight || (material.thickness > 0 && isSmooth(material)));
}

function thicknessOf(piece: Piece, toWorld: Matrix4, material: FlatMaterial, isStraight: boolean): number | undefined {
  const thickness = paneThickness(piece, toWorld) ?? (isStraight ? meanThickness(piece, toWorld) : undefined);
  if (thickness === undefined) return undefined;
  // Only absorption depends on it.
  const absorbs = material.thickness > 0 && material.attenuationDistance < Infinity;
  return absorbs ? Number(thickness.toPrecision(THICKNESS_DIGITS)) : 0;
}

/** That of the pane with the same volume and area. */
function meanThickness({ volume, area }: Piece, toWorld: Matrix4): number {
  return area > 0 ? ((2 * Math.abs(volume)) / area) * Math.cbrt(Math.abs(toWorld.determinant())) : 0;
}

function isSmooth({ roughness, anisotropy, textures }: FlatMaterial): boolean {
  return roughness < MIRROR_ROUGHNESS && anisotropy === 0 && !textures.normal;
}

export function isLightShutOut({ instances, materials }: FlatScene, lights: readonly FlatLight[]): boolean {
  return lights.some(hasNoSize) && instances.some(({ material }) => shutsOutLight(materials[material]));
}

/** Rough glass samples the lights itself, so their light gets through it unless it is nearly smooth. */
function shutsOutLight(material: FlatMaterial): boolean {
  const { transmission, thickness, roughness, slabThickness, hiddenFrom } = material;
  const isSolid = transmission > 0 && thickness > 0 && slabThickness === undefined;
  return isSolid && roughness < MIN_SAMPLING_ROUGHNESS && !hiddenFrom?.includes('shadows');
}

function hasNoSize(light: FlatLight): boolean {
  return light.kind === 'directional' ? !light.angleRadians : light.kind !== 'rectangle' && !light.radius;
}
