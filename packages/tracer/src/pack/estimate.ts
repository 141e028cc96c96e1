import type { FlatImage, FlatMesh, FlatScene } from '@rayfabric/scene';
import { TracerError } from '../errors.js';
import { formatBytes } from '../format-bytes.js';
import { INSTANCE, MESH } from '../generated/layouts.js';
import { MEMORY_LIMIT_BYTES } from '../memory/heap.js';
import type { Runtime } from '../runtime.js';
import { type Arrangement, arrange, triangleCount } from './arrangement.js';
import { PLAN_BYTES, plannersBytes, REFERENCE_BYTES } from './bvh.js';
import { MAX_BRIGHT_TRIANGLES } from './light/emitters.js';
import { packEnvironmentMap } from './light/map.js';
import { packMaterials } from './material/index.js';
import { packMesh } from './mesh.js';
import { packImage } from './texture.js';

/** BVHs over real meshes take 70 to 80 bytes a triangle. */
export const BVH_BYTES_PER_TRIANGLE = 80;
/** For the meshes and images that are on their way to disk together. */
export const WORKING_BYTES = 2 ** 29;
/** A triangle that is sampled as a light, with its share of the light tree. */
const EMITTER_BYTES = 192;
/** An instance's share of the world's BVH, and of its planning. */
const INSTANCE_LINK_BYTES = 64 + REFERENCE_BYTES + PLAN_BYTES;
/** Static data, the threads' scratch, and small blobs. */
const FIXED_BYTES = 4 * 2 ** 20;
const TEXTURE_SIZES = [8192, 4096, 2048, 1024, 512, 256, 128, 64];

const sum = <T>(items: Iterable<T>, measure: (item: T) => number): number =>
  [...items].reduce((total, item) => total + measure(item), 0);

/** Without reading a mesh that is on disk. */
export function meshBytes(mesh: FlatMesh): number {
  const { stored } = mesh;
  return stored ? MESH.bytes + 4 * stored.vertices * stored.attributeFloats : packMesh(mesh).byteLength;
}

/** What building a mesh's share of a BVH takes. Those on disk are built a few at a time. */
function buildingBytes(mesh: FlatMesh): number {
  return mesh.stored ? 0 : mesh.positions.byteLength + mesh.indices.byteLength + triangleCount(mesh) * REFERENCE_BYTES;
}

/** What the scene's pieces take on disk. */
export const storedBytes = ({ meshes }: FlatScene): number => sum(meshes, ({ stored }) => stored?.bytes ?? 0);

function emitterCount({ instances, materials, meshes }: FlatScene): number {
  const glowing = instances.filter(({ material }) => materials[material].emissive.some((value) => value > 0));
  return sum(glowing, ({ mesh, matrices }) => (matrices.length / 16) * triangleCount(meshes[mesh]));
}

/** Bytes of the kernel's memory, but for textures. */
interface Estimate {
  /** BVHs and meshes, which can be paged. */
  geometry: number;
  /** What cannot. */
  tables: number;
  /** Only while packing. */
  building: number;
}

function estimate(scene: FlatScene, { merged, shared, geometries }: Arrangement): Estimate {
  const { meshes, instances, environment } = scene;
  const inBvhs = [...merged.map(({ group }) => instances[group].mesh), ...geometries.keys()].map(
    (mesh) => meshes[mesh],
  );
  const maps = new Set([environment.lighting.map, environment.background?.map]);
  const triangles = sum(inBvhs, triangleCount);
  return {
    geometry: triangles * BVH_BYTES_PER_TRIANGLE + sum(meshes, meshBytes),
    tables:
      (merged.length + shared.length) * INSTANCE.bytes +
      shared.length * INSTANCE_LINK_BYTES +
      Math.min(emitterCount(scene), MAX_BRIGHT_TRIANGLES) * EMITTER_BYTES +
      sum(maps, (map) => (map ? packEnvironmentMap(map).byteLength : 0)),
    building: FIXED_BYTES + sum(inBvhs, buildingBytes) + plannersBytes(triangles),
  };
}

/** With no side longer than `maxSize`. */
function textureBytes(images: readonly FlatImage[], maxSize = Infinity): number {
  return sum(images, (image) => {
    const shrink = Math.min(1, maxSize / Math.max(image.width, image.height));
    const [width, height] = [image.width, image.height].map((side) => Math.ceil(side * shrink));
    return packImage({ ...image, width, height }).byteLength;
  });
}

/** The most of the kernel's memory that packing and rendering this scene should take if it is resident, in bytes. */
export function estimateMemory(scene: FlatScene): number {
  return estimatePackedBytes(scene) + estimate(scene, arrange(scene)).building;
}

/** The size of its blobs, which decides whether it is resident. */
export function estimatePackedBytes(scene: FlatScene): number {
  const { geometry, tables } = estimate(scene, arrange(scene));
  return geometry + tables + textureBytes(packMaterials(scene.materials).images);
}

/** Whether its blobs must leave the kernel's memory as they are made. Throws if it cannot be packed even so. */
export function mustGoToDisk(scene: FlatScene, arrangement: Arrangement, { files, residentBytes }: Runtime): boolean {
  const { images } = packMaterials(scene.materials);
  const { geometry, tables, building } = estimate(scene, arrangement);
  const packed = geometry + tables + textureBytes(images);
  if (packed + building <= MEMORY_LIMIT_BYTES) return packed > residentBytes;
  if (!files) throw tooLarge(geometry + tables + building, images);
  const largestImage = images.reduce((most, image) => Math.max(most, textureBytes([image])), WORKING_BYTES);
  const needed = tables + building + largestImage;
  if (needed <= MEMORY_LIMIT_BYTES) return true;
  const problem = `packing takes ${formatBytes(needed)} for the meshes and lights that cannot be streamed, and the tracer has 4 GiB`;
  throw new TracerError('scene-too-large', `${problem}; simplify them, or save the meshes as binary PLY or glTF`);
}

function tooLarge(untextured: number, images: readonly FlatImage[]): TracerError {
  const gibibytes = (bytes: number): string => `${(bytes / 2 ** 30).toFixed(2)} GiB`;
  const total = untextured + textureBytes(images);
  const fitting = TEXTURE_SIZES.find((size) => untextured + textureBytes(images, size) <= MEMORY_LIMIT_BYTES);
  const remedy = fitting
    ? `it would fit with --max-texture-size ${fitting}`
    : `even without textures it needs ${gibibytes(untextured)}, so simplify its meshes or instance those that repeat`;
  return new TracerError('scene-too-large', `the scene needs ${gibibytes(total)} and the tracer has 4 GiB; ${remedy}`);
}
