import type { FlatInstances, FlatLight, FlatMesh, FlatScene, Vector } from '@rayfabric/scene';
import {
  EMITTER_ATTRIBUTES,
  type EmitterAttributesFields,
  LightKind,
  TRIANGLE_LIGHT,
} from '../../generated/layouts.js';
import { triangleCount } from '../arrangement.js';
import { isEmitter } from '../material/traits.js';
import { cross, dot, length, lower, mean, minus, plus, type TreeLight, times, upper } from './cluster.js';
import { describeMesh, type EmissiveMesh, type EmitterTraits, vertexAt } from './mesh.js';

const TRIANGLE_BYTES = TRIANGLE_LIGHT.bytes;
const ATTRIBUTES_BYTES = EMITTER_ATTRIBUTES.bytes;
/** Meshes past either limit still glow, but only paths that hit them see it. */
export const MAX_BRIGHT_TRIANGLES = 1 << 20;
const MAX_NUMBERED_TRIANGLES = 1 << 24;
/** Every bounce tries each of these in turn. Any more are found only by light sampling. */
const MAX_HITTABLE_RECTANGLES = 32;
/** In radii of a triangle; the kernel's `farSquared` says what for. */
const FAR = 2;

type Rectangle = Extract<FlatLight, { kind: 'rectangle' }>;

/** The kernel's `TriangleLight`s: the triangles that shine, in world space. */
export class Emitters {
  /** For each of the scene's groups of instances, the emitter number of its first triangle, or −1. */
  readonly firstEmitter: Int32Array;
  readonly firstRectangleHalf: number;
  /** How many of the rectangle lights' halves every path looks for. */
  readonly rectangleHalves: number;
  /** How many triangles have an emitter number, the dark ones too. */
  numbered = 0;
  /** For each light, its emitter number. */
  readonly emitters: number[] = [];
  private readonly starts: number[] = [];
  private readonly traits: EmitterTraits[] = [];
  private readonly powers: number[] = [];
  private readonly offset: number;
  private readonly floats: Float32Array;
  private readonly view: DataView;
  private end = 0;

  /** `offset` is where the records will start in the blob. */
  constructor(scene: FlatScene, origin: Vector, offset: number) {
    const meshes = chooseMeshes(scene);
    const rectangles = scene.lights.filter((light) => light.kind === 'rectangle');
    const most = meshes.reduce((sum, mesh) => sum + (mesh?.bright ?? 0), 2 * rectangles.length);
    this.offset = offset;
    this.floats = new Float32Array((most * (TRIANGLE_BYTES + ATTRIBUTES_BYTES)) / 4);
    this.view = new DataView(this.floats.buffer);
    this.firstEmitter = Int32Array.from(meshes, (mesh, group) =>
      mesh ? this.addCopies(mesh, scene.instances[group], origin) : -1,
    );
    this.firstRectangleHalf = this.numbered;
    this.rectangleHalves = 2 * Math.min(rectangles.length, MAX_HITTABLE_RECTANGLES);
    for (const [index, rectangle] of rectangles.entries())
      this.addRectangle(rectangle, origin, index < MAX_HITTABLE_RECTANGLES);
  }

  get bytes(): Uint8Array {
    return new Uint8Array(this.floats.buffer, 0, this.end);
  }

  /** Read back from its record, since a million lights kept as objects would take a gigabyte. */
  light(index: number): TreeLight {
    const field = (name: 'a' | 'b' | 'c' | 'normal'): Vector =>
      this.vectorAt((this.starts[index] + TRIANGLE_LIGHT.offsets[name]) / 4);
    const [a, b, c] = [field('a'), field('b'), field('c')];
    return {
      low: lower(lower(a, b), c),
      high: upper(upper(a, b), c),
      axis: field('normal'),
      spread: 0,
      frontPower: this.powers[index] * this.traits[index].front,
      backPower: this.powers[index] * this.traits[index].back,
      link: this.offset + this.starts[index] + LightKind.Triangle,
    };
  }

  private vectorAt(float: number): Vector {
    return [this.floats[float], this.floats[float + 1], this.floats[float + 2]];
  }

  /** Gives the first triangle's emitter number. */
  private addCopies({ mesh, traits, brightness }: EmissiveMesh, { matrices }: FlatInstances, origin: Vector): number {
    const first = this.numbered;
    for (let start = 0; start < matrices.length; start += 16) {
      const column = (at: number): Vector => [matrices[start + at], matrices[start + at + 1], matrices[start + at + 2]];
      const [x, y, z, translation] = [column(0), column(4), column(8), minus(column(12), origin)];
      const winding = Math.sign(dot(x, cross(y, z))) || 1;
      const corner = (at: number) => {
        const vertex = vertexAt(mesh, mesh.indices[at]);
        return plus(plus(times(x, vertex[0]), times(y, vertex[1])), plus(times(z, vertex[2]), translation));
      };
      for (let triangle = 0; triangle < brightness.length; triangle++, this.numbered++) {
        const at = 3 * triangle;
        if (!(brightness[triangle] > 0)) continue;
        if (!this.add(corner(at), corner(at + 1), corner(at + 2), winding, traits, brightness[triangle])) continue;
        if (traits.varies)
          EMITTER_ATTRIBUTES.write(this.view, this.end - ATTRIBUTES_BYTES, attributesOf(mesh, triangle));
      }
    }
    return first;
  }

  private addRectangle({ center, halfU, halfV, nits, isRound }: Rectangle, origin: Vector, hittable: boolean): void {
    const corner = (u: number, v: number) => plus(minus(center, origin), plus(times(halfU, u), times(halfV, v)));
    const traits = { radiance: nits, front: 1, back: 0, hittable, isRound, varies: false };
    for (const side of [1, -1]) {
      this.add(corner(-side, -side), corner(side, -side), corner(side, side), 1, traits, 1);
      this.numbered++;
    }
  }

  /** False for a triangle too small or large for single precision. `winding` is −1 in a mirrored copy. */
  private add(a: Vector, b: Vector, c: Vector, winding: number, traits: EmitterTraits, brightness: number): boolean {
    const normal = cross(minus(b, a), minus(c, a));
    const area = length(normal) / 2;
    const power = Math.fround(area * brightness * mean(traits.radiance));
    if (!(Math.fround(area) > 0 && power > 0 && Number.isFinite(power))) return false;
    const centre = times(plus(plus(a, b), c), 1 / 3);
    const radius = Math.max(length(minus(a, centre)), length(minus(b, centre)), length(minus(c, centre)));

    TRIANGLE_LIGHT.write(this.view, this.end, {
      a,
      b,
      c,
      normal: times(normal, winding / (2 * area)),
      radiance: traits.radiance,
      centre,
      farSquared: (FAR * radius) ** 2,
      area,
      material: traits.material ?? 0,
      attributes: traits.varies ? this.offset + this.end + TRIANGLE_BYTES : 0,
      twoSided: traits.back > 0,
      hittable: traits.hittable,
      isRound: Boolean(traits.isRound),
    });

    this.emitters.push(this.numbered);
    this.starts.push(this.end);
    this.traits.push(traits);
    this.powers.push(power);
    this.end += TRIANGLE_BYTES + (traits.varies ? ATTRIBUTES_BYTES : 0);
    return true;
  }
}

/** For each group of instances, its mesh if it is to be sampled, and how many bright triangles its copies have. */
function chooseMeshes({
  instances,
  meshes,
  materials,
}: FlatScene): ((EmissiveMesh & { bright: number }) | undefined)[] {
  let numberedSoFar = 0;
  let brightSoFar = 0;
  return instances.map(({ mesh, material, matrices }) => {
    const copies = matrices.length / 16;
    const numbered = copies * triangleCount(meshes[mesh]);
    if (!isEmitter(materials[material]) || numberedSoFar + numbered > MAX_NUMBERED_TRIANGLES) return undefined;
    const described = describeMesh(meshes[mesh], materials[material], material);
    const bright = copies * described.brightness.reduce((count, each) => count + Number(each > 0), 0);
    if (brightSoFar + bright > MAX_BRIGHT_TRIANGLES) return undefined;
    numberedSoFar += numbered;
    brightSoFar += bright;
    return { ...described, bright };
  });
}

function attributesOf({ indices, uvs, colors }: FlatMesh, triangle: number): EmitterAttributesFields {
  const vertices = [indices[3 * triangle], indices[3 * triangle + 1], indices[3 * triangle + 2]];
  const uv = (set: number, vertex: number) => [uvs[set]?.[2 * vertex] ?? 0, uvs[set]?.[2 * vertex + 1] ?? 0];
  const [uv01A, uv01B, uv01C] = vertices.map((vertex) => [...uv(0, vertex), ...uv(1, vertex)]);
  const [uv23A, uv23B, uv23C] = vertices.map((vertex) => [...uv(2, vertex), ...uv(3, vertex)]);
  const alphas = vertices.map((vertex) => (colors ? colors[4 * vertex + 3] : 1));
  return { uv01A, uv01B, uv01C, uv23A, uv23B, uv23C, alphas };
}
