import { SceneError } from './errors.js';

/** Input past any of these is refused before the memory for it is taken. */
export const LIMITS = {
  /** Of a file that is read whole. */
  fileBytes: 2 ** 31 - 1,
  /** An OBJ, MTL, JSON or text STL file becomes one string, and V8's strings end a little above this. */
  textFileBytes: 500 * 2 ** 20,
  /** Vertices, indices, instances or keyframes in one array. */
  arrayElements: 150_000_000,
  /** glTF accessors once decompressed. */
  geometryBytes: 2 ** 32,
  nodeDepth: 1000,
  /** three.js objects inside one another. */
  objectDepth: 2500,
  /** After `maxTextureSize` has been applied. */
  textureSide: 16_384,
  /** Before it has. */
  imagePixels: 32_768 * 32_768,
  /** All textures that are in memory together, at four bytes a pixel. */
  textureBytes: 3.5 * 2 ** 30,
  environmentPixels: 16_384 * 8192,
} as const;

export function checkLimit(place: string, count: number, unit: string, limit: number, remedy: string): void {
  if (count <= limit) return;
  const [found, allowed] = [count, limit].map((value) => value.toLocaleString('en-US'));
  throw new SceneError('too-large', `${place} has ${found} ${unit}, and the limit is ${allowed}. ${remedy}.`);
}
