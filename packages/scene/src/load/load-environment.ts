import { existsSync } from 'node:fs';
import { parseColor } from '../color.js';
import { parsing, SceneError } from '../errors.js';
import type { Rgb } from '../flat-material.js';
import type { EnvironmentMap } from '../flat-scene.js';
import { isFloatTiff, openImageFile, readFloatTiff } from '../image/decoders.js';
import { checkFloatImageSize, isHighDynamicRange, readHighDynamicRange } from '../image/high-dynamic-range.js';
import { toEnvironmentMap } from '../image/pixels.js';
import type { LoadedEnvironment } from '../options.js';
import { InputFiles } from './input-files.js';

/** Reads a colour (see `parseColor`), 'studio', or an equirectangular image: HDR, EXR, float TIFF, or sRGB PNG, JPEG or WebP. */
export async function loadEnvironment(fileOrColor: string | Rgb): Promise<LoadedEnvironment> {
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
  const inputs = new InputFiles();
  return { color: [1, 1, 1], map: await readMap(text, inputs.read(text)), inputs: inputs.list() };
}

async function readMap(path: string, bytes: Buffer): Promise<EnvironmentMap> {
  if (isHighDynamicRange(bytes)) {
    const image = await readHighDynamicRange(path, bytes);
    return toEnvironmentMap(image, { srgb: false, topRowFirst: image.flipY });
  }
  return parsing(path, 'an HDR, EXR, TIFF, PNG, JPEG or WebP image', async () => {
    const image = await openImageFile(path, bytes, { encodeSrgb: false });
    checkFloatImageSize(path, image.width, image.height);
    const isLinear = await isFloatTiff(bytes);
    return toEnvironmentMap(await (isLinear ? readFloatTiff(bytes) : image.decode()), {
      srgb: !isLinear,
      topRowFirst: true,
    });
  });
}
