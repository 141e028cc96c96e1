import type { Sharp } from 'sharp';
import type { BytePixels, Size } from './pixels.js';

export async function toRgba(image: Sharp): Promise<BytePixels> {
  const { data, info } = await image.toColourspace('srgb').ensureAlpha().raw().toUint8Array();
  return { width: info.width, height: info.height, data };
}

/**
 * Scales colour and alpha apart. sharp would weight colours by alpha, which blackens texels whose alpha is 0, and a
 * texture's alpha is often unused or holds something other than coverage.
 */
export async function resample(image: Sharp, size: Size): Promise<BytePixels> {
  const resizing = { ...size, fit: 'fill' } as const;
  if (!(await image.metadata()).hasAlpha) return toRgba(image.resize(resizing));
  const { default: sharp } = await import('sharp');
  const resized = async (channels: Sharp): Promise<BytePixels> => {
    const { data, info } = await channels.toColourspace('srgb').raw().toBuffer({ resolveWithObject: true });
    const raw = { width: info.width, height: info.height, channels: info.channels };
    return toRgba(sharp(data, { raw, limitInputPixels: false }).resize(resizing));
  };
  const color = await resized(image.clone().removeAlpha());
  const { data: alpha } = await resized(image.clone().extractChannel('alpha'));
  for (let i = 0; i < alpha.length; i += 4) color.data[i + 3] = alpha[i];
  return color;
}
