import type { Texture } from 'three';
import { EncodedImage } from '../image/encoded-image.js';
import { readInput } from './files.js';
import { isHighDynamicRange, readHighDynamicRange } from './read-hdr.js';

/** What three's TextureLoader, HDRLoader or EXRLoader would give in a browser. */
export async function loadTexture(path: string): Promise<Texture> {
  const bytes = readInput(path);
  const { DataTexture, EquirectangularReflectionMapping, FloatType, LinearFilter, Texture } = await import('three');
  if (!isHighDynamicRange(bytes)) return new Texture(new EncodedImage(path, () => bytes));
  const { data, width, height, flipY } = await readHighDynamicRange(path, bytes);
  const settings = { type: FloatType, flipY, magFilter: LinearFilter, mapping: EquirectangularReflectionMapping };
  return Object.assign(new DataTexture(data, width, height), settings);
}
