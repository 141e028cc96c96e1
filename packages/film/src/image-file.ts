import { open, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { describeFileError, draftBeside, replaceFile } from './draft.js';
import { FilmError } from './errors.js';
import { encodeExr, writeExr } from './exr.js';
import { type ExrOptions, exrImageOf } from './exr-layers.js';
import type { Film } from './film.js';
import { formatOf } from './image-format.js';
import { type Picture, quantizeInTurns } from './picture.js';

export interface FileOptions {
  /** 16 is for PNG and EXR, and 32 for EXR. Default 8, or 32 for EXR. */
  bitDepth?: 8 | 16 | 32;
  /** 1 to 100, for JPEG, WebP and AVIF. Default 90. */
  quality?: number;
}

interface WriteOptions extends FileOptions, Omit<ExrOptions, 'bitDepth'> {
  /** Sees the finished file before it takes its name, after which another process could replace it. */
  onDraft?(draft: string): Promise<void>;
}

const DEFAULT_QUALITY = 90;

/** Throws now for whatever would stop `writeImage` after a long render. Leaves an existing file as it is. */
export async function checkOutput(
  path: string,
  image: WriteOptions & { width: number; height: number; transparent?: boolean },
): Promise<void> {
  const format = formatOf(path);
  const refuse = (reason: string): FilmError => new FilmError('unsupported-output', `${path}: ${reason}`);
  if (image.transparent && !format.holdsAlpha) throw refuse('JPEG cannot be transparent; use PNG, WebP, AVIF or EXR');
  if (format.name !== 'exr') {
    if (image.bitDepth === 16 && format.name !== 'png') throw refuse('a bit depth of 16 is for PNG and EXR only');
    if (image.bitDepth === 32) throw refuse('a bit depth of 32 is for EXR only');
    if (image.multilayer) throw refuse('--multilayer needs a name that ends in .exr');
    if (image.passes?.includes('cryptomatte')) throw refuse('only EXR can hold the cryptomatte pass');
  }
  if (Math.max(image.width, image.height) > format.longestSide) {
    throw refuse(`this format holds at most ${format.longestSide} pixels a side; use PNG or EXR`);
  }
  await checkWritable(path);
}

export async function checkWritable(path: string): Promise<void> {
  const refuse = (reason: string, cause?: Error): FilmError =>
    new FilmError('unwritable', `cannot write ${path}: ${reason}`, { cause });
  const existing = await stat(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw refuse(describeFileError(error));
  });
  if (existing && !existing.isFile()) throw refuse(existing.isDirectory() ? 'it is a folder' : 'it is not a file');
  // Permission bits do not tell of a read-only or full disk. Only a real write does.
  const probe = draftBeside(path);
  await writeFile(probe, 'probe')
    .catch((error: NodeJS.ErrnoException) => {
      throw refuse(
        error.code === 'ENOENT'
          ? `no file can be made in ${dirname(path)}; does that folder exist?`
          : describeFileError(error),
        error,
      );
    })
    .finally(() => rm(probe, { force: true }).catch(() => {}));
}

/** Writes the film, or one of its passes, in the format that the name ends with. Readers never see half a file. */
export async function writeImage(path: string, film: Film, options: WriteOptions = {}): Promise<void> {
  const format = formatOf(path).name;
  await replaceFile(path, async (draft) => {
    if (format === 'exr') await writeExr(draft, exrImageOf(film, options));
    else await writeFile(draft, await encodeImage(film.display(options.pass), format, options));
    await flush(draft);
    await options.onDraft?.(draft);
  }).catch((error: Error) => {
    throw new FilmError('write-failed', `cannot write ${path}: ${describeFileError(error)}`, { cause: error });
  });
}

/** The bytes that `writeImage` would write to a file with this ending. */
export async function encodeFilm(film: Film, ending: string, options: WriteOptions = {}): Promise<Buffer> {
  const format = formatOf(`image.${ending}`).name;
  return format === 'exr'
    ? encodeExr(exrImageOf(film, options))
    : encodeImage(film.display(options.pass), format, options);
}

export async function encodeImage(
  display: Picture,
  format: 'png' | 'jpeg' | 'webp' | 'avif',
  { bitDepth = 8, quality = DEFAULT_QUALITY }: FileOptions = {},
): Promise<Buffer> {
  const { default: sharp } = await import('sharp');
  const { width, height } = display;
  const channels = display.hasAlpha ? 4 : 3;
  const image = sharp(await quantizeInTurns(display, bitDepth === 16 ? 16 : 8, channels), {
    raw: { width, height, channels },
    limitInputPixels: false,
  });
  // Given a quality, sharp would reduce a PNG to a palette.
  if (format === 'png')
    return image
      .toColourspace(bitDepth === 16 ? 'rgb16' : 'srgb')
      .png()
      .toBuffer();
  return image.toFormat(format, { quality, chromaSubsampling: '4:4:4' }).toBuffer();
}

async function flush(path: string): Promise<void> {
  const file = await open(path, 'r+');
  await file.sync().finally(() => file.close());
}
