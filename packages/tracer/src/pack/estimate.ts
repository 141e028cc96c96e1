import type { FlatImage, FlatMesh, FlatScene } from '@rayfabric/scene';
import { TracerError } from '../errors.js';
import { INSTANCE } from '../generated/layouts.js';
import { MEMORY_LIMIT_BYTES } from '../memory/heap.js';
import { type Arrangement, arrange, triangleCount } from './arrangement.js';
import { PLAN_BYTES, plannersBytes, REFERENCE_BYTES } from './bvh.js';
import { packEnvironmentMap } from './light/map.js';
import { packMaterials } from './material/index.js';
import { packMesh } from './mesh.js';
import { packImage } from './texture.js';

/** BVHs over real meshes take 70 to 80 bytes a triangle. */
const BVH_BYTES_PER_TRIANGLE = 80;
/** A triangle that is sampled as a light, with its share of the light tree. */
const EMITTER_BYTES = 192;
/** An instance's share of the world's BVH, and of its planning. */
const INSTANCE_LINK_BYTES = 64 + REFERENCE_BYTES + PLAN_BYTES;
/** Static data, the threads' scratch, and small blobs. */
const FIXED_BYTES = 4 * 2 ** 20;
const TEXTURE_SIZES = [8192, 4096, 2048, 1024, 512, 256, 128, 64];

const sum = <T>(items: Iterable<T>, measure: (item: T) => number): number =>
  [...items].reduce((total, item) => total + measure(item), 0);

/** A mesh's share of a BVH, and of what building it takes. */
function bvhBytes(mesh: FlatMesh): number {
  const inputBytes = mesh.positions.byteLength + mesh.indices.byteLength;
  return inputBytes + triangleCount(mesh) * (BVH_BYTES_PER_TRIANGLE + REFERENCE_BYTES);
}

function emitterCount({ instances, materials, meshes }: FlatScene): number {
  const glowing = instances.filter(({ material }) => materials[material].emissive.some((value) => value > 0));
  return sum(glowing, ({ mesh, matrices }) => (matrices.length / 16) * triangleCount(meshes[mesh]));
}

/** The peak while packing, but for textures. */
function untexturedBytes(scene: FlatScene, { merged, shared, geometries }: Arrangement): number {
  const { meshes, instances, environment } = scene;
  const inBvhs = [...merged.map(({ group }) => instances[group].mesh), ...geometries.keys()].map(
    (mesh) => meshes[mesh],
  );
  const maps = new Set([environment.lighting.map, environment.background?.map]);
  return (
    FIXED_BYTES +
    sum(inBvhs, bvhBytes) +
    plannersBytes(sum(inBvhs, triangleCount)) +
    sum(meshes, (mesh) => packMesh(mesh).byteLength) +
    (merged.length + shared.length) * INSTANCE.bytes +
    shared.length * INSTANCE_LINK_BYTES +
    emitterCount(scene) * EMITTER_BYTES +
    sum(maps, (map) => (map ? packEnvironmentMap(map).byteLength : 0))
  );
}

/** With no side longer than `maxSize`. */
function textureBytes(images: readonly FlatImage[], maxSize = Infinity): number {
  return sum(images, (image) => {
    const shrink = Math.min(1, maxSize / Math.max(image.width, image.height));
    const [width, height] = [image.width, image.height].map((side) => Math.ceil(side * shrink));
    return packImage({ ...image, width, height }).byteLength;
  });
}

/** The most of the kernel's 4 GiB that packing and rendering this scene should take, in bytes. */
export function estimateMemory(scene: FlatScene): number {
  return untexturedBytes(scene, arrange(scene)) + textureBytes(packMaterials(scene.materials).images);
}

export function refuseIfTooLarge(scene: FlatScene, arrangement: Arrangement): void {
  const { images } = packMaterials(scene.materials);
  const untextured = untexturedBytes(scene, arrangement);
  const total = untextured + textureBytes(images);
  if (total <= MEMORY_LIMIT_BYTES) return;
  const gibibytes = (bytes: number): string => `${(bytes / 2 ** 30).toFixed(2)} GiB`;
  const fitting = TEXTURE_SIZES.find((size) => untextured + textureBytes(images, size) <= MEMORY_LIMIT_BYTES);
  const remedy = fitting
    ? `it would fit with --max-texture-size ${fitting}`
    : `even without textures it needs ${gibibytes(untextured)}, so simplify its meshes or instance those that repeat`;
  throw new TracerError('scene-too-large', `the scene needs ${gibibytes(total)} and the tracer has 4 GiB; ${remedy}`);
}
