import type { FlatLight, FlatMaterial, FlatMesh, FlatScene, Rgb, Vector } from '@rayfabric/scene';
import {
  cross,
  dot,
  length,
  lower,
  mean,
  minus,
  plus,
  TRIANGLE_KIND,
  type TreeLight,
  times,
  upper,
} from './light-cluster.js';
import { enclosedSide, triangleBrightness, vertexAt } from './light-mesh.js';
import { isEmitter, withValidFactors } from './material-traits.js';
import type { RecordWriter } from './record-writer.js';

const TRIANGLE_BYTES = 128;
const ATTRIBUTES_BYTES = 112;
/** Emissive meshes beyond this many triangles still glow, but only paths that hit them see it. */
const MAX_EMITTERS = 1 << 20;
/** The side that a closed mesh shuts in can light only what is inside it, which is usually nothing. */
const ENCLOSED_SHARE = 1 / 64;

/** In radii of a triangle; the kernel's `farSquared` says what for. */
const FAR = 2;

type Corners = readonly [Vector, Vector, Vector];

/** What the triangles of one mesh, or of one rectangle light, have in common. */
interface Source {
  radiance: Rgb;
  /** How much of its power each side is taken to shed on the scene. */
  front: number;
  back: number;
  /** Absent for a rectangle light, which has no surface. */
  surface?: { material: number; mesh: FlatMesh; varies: boolean };
}

interface Triangle extends TreeLight {
  corners: Corners;
  area: number;
  source: Source;
  /** Its place in its mesh, and its number among all emitters; −1 in a rectangle light. */
  index: number;
  emitter: number;
}

/** The triangles that shine, in world space, with records that start at a given offset of the lights blob. */
export class Emitters {
  readonly triangles: Triangle[] = [];
  /** For each of the scene's groups of instances, the number of its first triangle, or −1. */
  readonly firstEmitter: Int32Array;
  /** How many triangles have a number, the dark ones too. */
  count = 0;
  end: number;

  constructor(scene: FlatScene, origin: Vector, offset: number) {
    this.end = offset;
    this.firstEmitter = Int32Array.from(scene.instances, ({ mesh, material, matrices }) => {
      const first = this.count;
      const count = (scene.meshes[mesh].indices.length / 3) * (matrices.length / 16);
      if (!isEmitter(scene.materials[material]) || first + count > MAX_EMITTERS) return -1;
      this.#addCopies(scene.meshes[mesh], withValidFactors(scene.materials[material]), material, matrices, origin);
      return first;
    });
    for (const light of scene.lights) if (light.kind === 'rectangle') this.#addRectangle(light, origin);
  }

  /** The kernel's `TriangleLight`s. */
  write(out: RecordWriter): void {
    for (const { link, corners, axis, area, source, index } of this.triangles) {
      const offset = link - TRIANGLE_KIND;
      const { surface } = source;
      const centre = times(plus(plus(corners[0], corners[1]), corners[2]), 1 / 3);
      const radius = Math.max(...corners.map((corner) => length(minus(corner, centre))));
      out.seek(offset).vector(corners[0]).vector(corners[1]).vector(corners[2]).vector(axis).vector(source.radiance);
      out
        .vector(centre)
        .f32((FAR * radius) ** 2)
        .f32(area)
        .u32(surface?.material ?? 0)
        .u32(surface?.varies ? offset + TRIANGLE_BYTES : 0);
      out.bools(source.back > 0, surface !== undefined);
      if (surface?.varies) writeAttributes(out.seek(offset + TRIANGLE_BYTES), surface.mesh, index);
    }
  }

  #addCopies(
    mesh: FlatMesh,
    material: FlatMaterial,
    materialIndex: number,
    matrices: Float64Array,
    origin: Vector,
  ): void {
    const source = meshSource(mesh, material, materialIndex);
    const brightness = material.textures.emissive && triangleBrightness(mesh, material.textures.emissive);
    for (let start = 0; start < matrices.length; start += 16) {
      const column = (at: number): Vector => [matrices[start + at], matrices[start + at + 1], matrices[start + at + 2]];
      const [x, y, z, translation] = [column(0), column(4), column(8), minus(column(12), origin)];
      const winding = Math.sign(dot(x, cross(y, z))) || 1;
      const corner = (at: number) => {
        const vertex = vertexAt(mesh, mesh.indices[at]);
        return plus(plus(times(x, vertex[0]), times(y, vertex[1])), plus(times(z, vertex[2]), translation));
      };
      for (let index = 0; 3 * index < mesh.indices.length; index++, this.count++) {
        const share = brightness ? brightness[index] : 1;
        if (!(share > 0)) continue;
        this.#add([corner(3 * index), corner(3 * index + 1), corner(3 * index + 2)], winding, source, share, index);
      }
    }
  }

  #addRectangle({ center, halfU, halfV, nits }: Extract<FlatLight, { kind: 'rectangle' }>, origin: Vector): void {
    const corner = (u: number, v: number) => plus(minus(center, origin), plus(times(halfU, u), times(halfV, v)));
    const source = { radiance: nits, front: 1, back: 0 };
    this.#add([corner(-1, -1), corner(1, -1), corner(1, 1)], 1, source, 1, -1);
    this.#add([corner(1, 1), corner(-1, 1), corner(-1, -1)], 1, source, 1, -1);
  }

  /** `winding` is −1 if the corners run clockwise from the front, as they do in a mirrored copy. */
  #add(corners: Corners, winding: number, source: Source, brightness: number, index: number): void {
    const [a, b, c] = corners;
    const normal = cross(minus(b, a), minus(c, a));
    const area = length(normal) / 2;
    const power = area * brightness * mean(source.radiance);
    if (!(Math.fround(area) > 0 && Math.fround(power) > 0 && Number.isFinite(Math.fround(power)))) return;
    this.triangles.push({
      low: lower(lower(a, b), c),
      high: upper(upper(a, b), c),
      axis: times(normal, winding / (2 * area)),
      spread: 0,
      frontPower: power * source.front,
      backPower: power * source.back,
      link: this.end + TRIANGLE_KIND,
      corners,
      area,
      source,
      index,
      emitter: source.surface ? this.count : -1,
    });
    this.end += TRIANGLE_BYTES + (source.surface?.varies ? ATTRIBUTES_BYTES : 0);
  }
}

function meshSource(mesh: FlatMesh, material: FlatMaterial, materialIndex: number): Source {
  const { doubleSided, alphaMode, transmission, clearcoat, textures } = material;
  const enclosed = doubleSided && alphaMode === 'opaque' && transmission === 0 ? enclosedSide(mesh) : undefined;
  const share = (side: string) => (side === enclosed ? ENCLOSED_SHARE : 1);
  const varies = textures.emissive !== undefined || alphaMode !== 'opaque' || clearcoat > 0;
  return {
    radiance: material.emissive,
    front: share('front'),
    back: doubleSided ? share('back') : 0,
    surface: { material: materialIndex, mesh, varies },
  };
}

function writeAttributes(out: RecordWriter, { indices, uvs, colors }: FlatMesh, triangle: number): void {
  const vertices = [indices[3 * triangle], indices[3 * triangle + 1], indices[3 * triangle + 2]];
  const coordinate = (set: number, at: number) => uvs[set]?.[at] ?? 0;
  for (const set of [0, 2]) {
    for (const vertex of vertices) {
      const at = 2 * vertex;
      out.v128(coordinate(set, at), coordinate(set, at + 1), coordinate(set + 1, at), coordinate(set + 1, at + 1));
    }
  }
  for (const vertex of vertices) out.f32(colors ? colors[4 * vertex + 3] : 1);
}
