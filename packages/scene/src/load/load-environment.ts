import { existsSync } from 'node:fs';
import { parseColor } from '../color.js';
import { parsing, SceneError } from '../errors.js';
import type { Rgb } from '../flat-material.js';
import type { EnvironmentMap, FlatSky } from '../flat-scene.js';
import { EncodedImage } from '../image/encoded-image.js';
import { toEnvironmentMap } from '../image/pixels.js';
import { readInput } from './files.js';
import { checkEnvironmentSize, isHighDynamicRange, readHighDynamicRange } from './read-hdr.js';

/** Reads a colour (see `parseColor`), 'studio', or an equirectangular image: HDR, EXR, or sRGB PNG, JPEG or WebP. */
export async function loadEnvironment(fileOrColor: string | Rgb): Promise<FlatSky> {
  const text = String(fileOrColor);
  const color = await parseColor(text);
  if (color) return { color };
  if (text.toLowerCase() === 'studio')
    return { color: [1, 1, 1], map: (await import('../flatten/studio-sky.js')).studioSky() };
  if (typeof fileOrColor !== 'string' || (/^(#?\w*|[\d\s.,+-]*)$/.test(text) && !existsSync(text))) {
    const remedy =
      'Give an image file, "studio", three linear levels such as 0.5,0.7,1, or an sRGB colour such as #80b0ff or white';
    throw new SceneError('bad-option', `The environment "${text}" is not a colour or a file. ${remedy}.`);
  }
  return { color: [1, 1, 1], map: await readMap(text) };
}

async function readMap(path: string): Promise<EnvironmentMap> {
  const bytes = readInput(path);
  if (isHighDynamicRange(bytes)) {
    const image = await readHighDynamicRange(path, bytes);
    return toEnvironmentMap(image, { srgb: false, topRowFirst: image.flipY });
  }
  return parsing(path, 'an HDR, EXR, PNG, JPEG or WebP image', async () => {
    const image = await new EncodedImage(path, () => bytes).open();
    checkEnvironmentSize(path, image.width, image.height);
    return toEnvironmentMap(await image.decode(), { srgb: true, topRowFirst: true });
  });
}
