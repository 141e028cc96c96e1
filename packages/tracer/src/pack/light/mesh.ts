import type { FlatMaterial, FlatMesh, FlatTexture, Rgb, Vector } from '@rayfabric/scene';
import { withValidFactors } from '../material/traits.js';
import { brightnessAt, uvSetOf } from '../texture.js';
import { cross, dot, minus } from './cluster.js';

// What the light tree needs to know about an emissive mesh. These only steer sampling: a wrong guess costs noise, and
// a triangle taken for dark is still found by the paths that hit it.

/** About one probe of an emissive texture for each this many texels that a triangle covers, up to a limit. */
const TEXELS_PER_PROBE = 32;
const MAX_PROBES = 4096;
const MAX_PROBES_PER_MESH = 1 << 20;
/** The side that a closed mesh shuts in can light only what is inside it, which is usually nothing. */
const ENCLOSED_SHARE = 1 / 64;
/** The steps of Roberts' low-discrepancy sequence. */
const PROBE_STEP_U = 0.7548776662;
const PROBE_STEP_V = 0.569840291;

/** What the triangles of one mesh, or of one rectangle light, have in common. */
export interface EmitterTraits {
  radiance: Rgb;
  /** How much of its power each side is taken to shed on the scene. */
  front: number;
  back: number;
  /** Absent for a rectangle light, which has no surface. */
  material?: number;
  /** Whether paths can find it by themselves. */
  hittable: boolean;
  /** Of a rectangle light: only the ellipse within it shines. */
  isRound?: boolean;
  /** Whether the material must be asked for the radiance at each point. */
  varies: boolean;
}

export interface EmissiveMesh {
  mesh: FlatMesh;
  traits: EmitterTraits;
  /** Of the emissive texture over each triangle. */
  brightness: Float32Array;
}

/** The last description of each mesh. Surveys and an animation's frames ask for the same one again. */
const described = new WeakMap<FlatMesh, { material: FlatMaterial; description: EmissiveMesh }>();

export function describeMesh(mesh: FlatMesh, material: FlatMaterial, materialIndex: number): EmissiveMesh {
  const last = described.get(mesh);
  if (last?.material === material && last.description.traits.material === materialIndex) return last.description;
  const description = measureMesh(mesh, material, materialIndex);
  described.set(mesh, { material, description });
  return description;
}

function measureMesh(mesh: FlatMesh, material: FlatMaterial, materialIndex: number): EmissiveMesh {
  const { emissive, doubleSided, alphaMode, transmission, clearcoat, textures } = withValidFactors(material);
  const enclosed = doubleSided && alphaMode === 'opaque' && transmission === 0 ? enclosedSide(mesh) : undefined;
  const share = (side: string) => (side === enclosed ? ENCLOSED_SHARE : 1);
  const traits = {
    radiance: emissive,
    front: share('front'),
    back: doubleSided ? share('back') : 0,
    material: materialIndex,
    hittable: true,
    varies: textures.emissive !== undefined || alphaMode !== 'opaque' || clearcoat > 0,
  };
  const brightness = new Float32Array(mesh.indices.length / 3).fill(1);
  if (textures.emissive) probeTexture(mesh, textures.emissive, brightness);
  return { mesh, traits, brightness };
}

export function vertexAt({ positions }: FlatMesh, vertex: number): Vector {
  return [positions[3 * vertex], positions[3 * vertex + 1], positions[3 * vertex + 2]];
}

/** Leaves in `brightness` the mean of a texture over each triangle. */
function probeTexture({ positions, indices, uvs }: FlatMesh, texture: FlatTexture, brightness: Float32Array): void {
  const uv = uvs[uvSetOf(texture)] ?? new Float32Array((2 * positions.length) / 3);
  const [a, b, c, d] = texture.transform;
  const probesPerArea = (Math.abs(a * d - b * c) * texture.image.width * texture.image.height) / TEXELS_PER_PROBE;
  const maxProbes = Math.min(MAX_PROBES, Math.ceil(MAX_PROBES_PER_MESH / brightness.length));
  for (let triangle = 0; triangle < brightness.length; triangle++) {
    const u0 = uv[2 * indices[3 * triangle]];
    const v0 = uv[2 * indices[3 * triangle] + 1];
    const u1 = uv[2 * indices[3 * triangle + 1]] - u0;
    const v1 = uv[2 * indices[3 * triangle + 1] + 1] - v0;
    const u2 = uv[2 * indices[3 * triangle + 2]] - u0;
    const v2 = uv[2 * indices[3 * triangle + 2] + 1] - v0;
    const probes = Math.min(maxProbes, 1 + Math.floor((Math.abs(u1 * v2 - u2 * v1) / 2) * probesPerArea));
    let sum = 0;
    for (let probe = 0, s = 1 / 3, t = 1 / 3; probe < probes; probe++) {
      const along1 = s + t > 1 ? 1 - s : s;
      const along2 = s + t > 1 ? 1 - t : t;
      sum += brightnessAt(texture, u0 + along1 * u1 + along2 * u2, v0 + along1 * v1 + along2 * v2);
      s += PROBE_STEP_U - Math.floor(s + PROBE_STEP_U);
      t += PROBE_STEP_V - Math.floor(t + PROBE_STEP_V);
    }
    brightness[triangle] = sum / probes;
  }
}

/** Which side of its triangles a mesh shuts in, if it is closed. */
function enclosedSide(mesh: FlatMesh): 'front' | 'back' | undefined {
  if (!isClosed(mesh)) return undefined;
  const { indices } = mesh;
  const apex = vertexAt(mesh, indices[0]);
  const corner = (index: number) => minus(vertexAt(mesh, indices[index]), apex);
  let volume = 0;
  for (let i = 0; i < indices.length; i += 3) volume += dot(corner(i), cross(corner(i + 1), corner(i + 2)));
  if (volume === 0) return undefined;
  return volume > 0 ? 'back' : 'front';
}

/** In a closed mesh each edge is run once each way, so a hash that changes sign with an edge's direction sums to zero. */
function isClosed({ positions, indices }: FlatMesh): boolean {
  const bits = new Int32Array(positions.buffer, positions.byteOffset, positions.length);
  const stir = (hash: number) => Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d);
  const hashOf = (index: number) => {
    const at = 3 * indices[index];
    return stir(stir(stir(bits[at]) + bits[at + 1]) + bits[at + 2]);
  };
  let sum = 0;
  for (let i = 0; i < indices.length; i++) {
    const from = hashOf(i);
    const to = hashOf(i % 3 === 2 ? i - 2 : i + 1);
    sum = (sum + stir(stir(from) + to) - stir(stir(to) + from)) | 0;
  }
  return sum === 0;
}
