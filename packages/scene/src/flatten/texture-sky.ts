import { type CubeTexture, SRGBColorSpace, type Texture } from 'three';
import type { EnvironmentMap } from '../flat-scene.js';
import { isEncoded } from '../image/encoded-image.js';
import { toEnvironmentMap } from '../image/pixels.js';
import { pixelsOf } from '../image/texture-source.js';
import { unfoldCube } from './cube-map.js';
import { is } from './objects.js';

const CUBE_FACES = 6;

/** The radiance in a `scene.environment` or `scene.background`, equirectangular or a cube. */
export async function environmentMapOf(texture: Texture): Promise<EnvironmentMap> {
  const srgb = texture.colorSpace === SRGBColorSpace;
  const read = async (image: unknown, topRowFirst: boolean): Promise<EnvironmentMap> => {
    const pixels = isEncoded(image) ? await (await image.open()).decode() : pixelsOf(image);
    if (!pixels) throw new Error('its image is not a DataTexture, a canvas or a file from loadTexture');
    return toEnvironmentMap(pixels, { srgb, topRowFirst });
  };
  if (!is<CubeTexture<Texture | undefined>>(texture, 'isCubeTexture')) return read(texture.image, texture.flipY);

  const { images, flipY } = texture;
  if (images.length !== CUBE_FACES) throw new Error(`a cube map has ${CUBE_FACES} faces, and it has ${images.length}`);
  // A face is an image, or a texture that holds one.
  return unfoldCube(await Promise.all(images.map((face) => read(face?.isTexture ? face.image : face, !flipY))));
}
