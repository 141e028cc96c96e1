import type { Texture } from 'three';
import { EncodedImage } from '../image/encoded-image.js';
import { isHighDynamicRange, readHighDynamicRange } from '../image/high-dynamic-range.js';
import { tagWithInputs } from '../inputs.js';
import { InputFiles } from './input-files.js';

/** What three's TextureLoader, HDRLoader or EXRLoader would give in a browser. */
export async function loadTexture(path: string): Promise<Texture> {
  const inputs = new InputFiles();
  const bytes = inputs.read(path);
  const { DataTexture, EquirectangularReflectionMapping, FloatType, LinearFilter, Texture } = await import('three');
  if (!isHighDynamicRange(bytes)) return new Texture(tagWithInputs(new EncodedImage(path, () => bytes), inputs.list()));
  const { data, width, height, flipY } = await readHighDynamicRange(path, bytes);
  const texture = new DataTexture(data, width, height);
  tagWithInputs(texture.image, inputs.list());
  const settings = { type: FloatType, flipY, magFilter: LinearFilter, mapping: EquirectangularReflectionMapping };
  return Object.assign(texture, settings);
}
