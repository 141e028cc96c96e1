// A training path records its first matte vertices in an AOV, and makes no picture. Its throughput and its radiance
// start again at each, so they measure the way from one to the next.
import { facingOf } from '../guide/guide';
import { PATH_VERTICES, type Vertex } from '../guide/vertex';
import { clamp, INV_PI, maxf } from '../math/scalar';
import { average, dot, getW, scale, splat, withW } from '../math/vector';
import { bytesOf } from '../memory';
import { Aov } from './channels';
import type { Path } from './path';

/** The distance to the sky, and the most light that is recorded. Their squares are finite. */
const FAR: f32 = 1e15;
const MAX_LIGHT: f32 = 1e12;

/** @inline */
function vertexAt(path: Path, index: u32): Vertex {
  return changetype<Vertex>(path.result.address(Aov.Vertices) + index * bytesOf<Vertex>());
}

/** The light since the last call. */
function takeRadiance(path: Path): f32 {
  const gathered = clamp(average(path.radiance), 0, MAX_LIGHT);
  path.radiance = splat(0);
  return gathered;
}

export function beginTraining(path: Path): void {
  memory.fill(changetype<usize>(vertexAt(path, 0)), 0, PATH_VERTICES * bytesOf<Vertex>());
  path.vertices = 0;
}

/** Gives the last vertex what its ray has gathered. */
export function finishRay(path: Path): void {
  const gathered = takeRadiance(path);
  if (path.vertices === 0) return;
  const vertex = vertexAt(path, path.vertices - 1);
  vertex.position = withW(vertex.position, gathered);
}

/** Before a light is sampled. */
export function recordVertex(path: Path): void {
  finishRay(path);
  const vertex = vertexAt(path, path.vertices++);
  vertex.position = withW(path.interaction.position, 0);
  // The lobes' chances add up to about the surface's albedo.
  vertex.offset = withW(splat(0), clamp(average(path.throughput) * path.bsdf.totalChance, 0, 2));
  path.throughput = splat(1 / path.bsdf.totalChance);
  path.lightSamples = 1;
  path.survival = 1;
}

/** After that. False if the path has room for no more vertices. */
export function recordLight(path: Path): bool {
  const vertex = vertexAt(path, path.vertices - 1);
  vertex.direct = takeRadiance(path);
  vertex.setTag(facingOf(path.bsdf.normal), path.light.slot);
  if (path.vertices === PATH_VERTICES) return false;
  // A ray that fails, or that a mirror reflects, counts as one that brings nothing.
  vertex.pdf = 1;
  return true;
}

/** Once the path has been aimed. */
export function recordRay(path: Path): void {
  path.throughput = splat(1);
  if (path.bsdf.pdf === 0) return;
  const vertex = vertexAt(path, path.vertices - 1);
  vertex.cosine = maxf(0, dot(path.direction, path.bsdf.normal)) * INV_PI;
  vertex.pdf = path.bsdf.pdf;
  path.awaitsHit = true;
}

export function recordHit(path: Path, hasHit: bool): void {
  const vertex = vertexAt(path, path.vertices - 1);
  vertex.offset = withW(scale(path.direction, hasHit ? path.hit.distance : FAR), getW(vertex.offset));
  path.awaitsHit = false;
}
