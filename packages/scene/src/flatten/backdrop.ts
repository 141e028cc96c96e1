import { Matrix3, NearestFilter, type Texture, UVMapping, Vector2 } from 'three';
import type { EnvironmentMap } from '../flat-scene.js';
import { environmentMapOf } from './texture-sky.js';

/** A smaller picture that is not to be filtered is enlarged to about this, which keeps its texels' edges sharp. */
const MIN_SHARP_SIDE = 256;

/** Whether three stretches this `scene.background` over the picture, rather than wrap it about the scene. */
export function isBackdrop(texture: Texture): boolean {
  return texture.mapping === UVMapping && !('isCubeTexture' in texture);
}

/** What a backdrop depends on, beside its pixels. */
export function uvTransformOf(texture: Texture): Matrix3 {
  const { offset, repeat, rotation, center } = texture;
  if (!texture.matrixAutoUpdate) return texture.matrix.clone();
  return new Matrix3().setUvTransform(offset.x, offset.y, repeat.x, repeat.y, rotation, center.x, center.y);
}

/** The texture as it fills the picture, top row first, after its offset, repeat and rotation. */
export async function backdropOf(texture: Texture): Promise<EnvironmentMap> {
  const { wrapS, wrapT, magFilter, transformUv } = texture;
  const mapping = { mapping: UVMapping, matrix: uvTransformOf(texture), wrapS, wrapT, flipY: true };
  const source = await environmentMapOf(texture);
  const enlarged = (side: number): number =>
    side * (magFilter === NearestFilter ? Math.ceil(MIN_SHARP_SIDE / side) : 1);
  const [width, height] = [enlarged(source.width), enlarged(source.height)];
  const rgb = new Float32Array(3 * width * height);
  const uv = new Vector2();
  for (let pixel = 0; pixel < width * height; pixel++) {
    uv.set(((pixel % width) + 0.5) / width, 1 - (Math.floor(pixel / width) + 0.5) / height);
    transformUv.call(mapping, uv);
    const column = Math.min(Math.floor(uv.x * source.width), source.width - 1);
    const row = Math.min(Math.floor(uv.y * source.height), source.height - 1);
    for (let c = 0; c < 3; c++) rgb[3 * pixel + c] = source.rgb[3 * (row * source.width + column) + c];
  }
  return { width, height, rgb };
}
