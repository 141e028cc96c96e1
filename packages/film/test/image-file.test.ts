import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { checkOutput, Film, loadDenoiser, quantize, toFloats, writeImage } from '@rayfabric/film';
import sharp from 'sharp';
import { FloatType } from 'three';
import { EXRLoader } from 'three/addons/loaders/EXRLoader.js';
import { beforeEach, expect, test, vi } from 'vitest';
import { frameOf } from './support.js';

let folder = '';
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'film-'));
  return () => rmSync(folder, { recursive: true });
});

const gradient = (look) =>
  new Film(
    frameOf(37, 35, (x, y) => [x / 80, y / 80, 0.1, 0.5 + x / 80]),
    [],
    look,
  );
const size = { width: 8, height: 8 };

test.each([
  ['opaque', gradient()],
  ['transparent', gradient({ transparent: true })],
  ['too small to compress', new Film(frameOf(1, 1, () => [Math.PI, 1e-20, 1e20, 1]))],
])("three.js reads back an EXR's exact floats: %s", async (_, film) => {
  await writeImage(join(folder, 'a.exr'), film);
  const bytes = new Uint8Array(readFileSync(join(folder, 'a.exr')));
  const { data, width, height } = new EXRLoader().setDataType(FloatType).parse(bytes.buffer);
  const rows = Array.from({ length: height }, (_, y) => [...data.subarray(4 * width * y, 4 * width * (y + 1))]);
  expect(rows.reverse().flat()).toEqual([...toFloats(film.linear())]);
});

test.each([
  [8, 'uchar', 'srgb'],
  [16, 'ushort', 'rgb16'],
])('a %i-bit PNG is lossless', async (bitDepth, depth, space) => {
  const film = gradient({ transparent: true });
  await writeImage(join(folder, 'Café 1.PNG'), film, { bitDepth });
  const read = await sharp(join(folder, 'Café 1.PNG')).toColourspace(space).raw({ depth }).toBuffer();
  expect(read.equals(new Uint8Array(quantize(film.display(), bitDepth, 4).buffer))).toBe(true);
});

test.each([
  ['a.jpg', 'jpeg'],
  ['a.webp', 'webp'],
  ['a.avif', 'heif'],
])('%s is close to the picture', async (name, format) => {
  await writeImage(join(folder, name), gradient());
  const image = sharp(readFileSync(join(folder, name)));
  expect((await image.metadata()).format).toBe(format);
  const expected = quantize(gradient().display(), 8, 3);
  const error = (await image.raw().toBuffer()).reduce((sum, code, i) => sum + Math.abs(code - expected[i]), 0);
  expect(error / expected.length).toBeLessThan(3);
});

test('a write that fails leaves the old file and nothing else', async () => {
  writeFileSync(join(folder, 'a.exr'), 'old');
  const broken = { linear: () => ({ ...size, readRow: () => expect.unreachable('no rows') }) };
  await expect(writeImage(join(folder, 'a.exr'), broken)).rejects.toMatchObject({ code: 'write-failed' });
  expect(readdirSync(folder)).toEqual(['a.exr']);
  expect(readFileSync(join(folder, 'a.exr'), 'utf8')).toBe('old');
});

test.each([
  ['a.bmp', {}, /end the name with \.png/],
  ['a.jpg', { transparent: true }, /cannot be transparent/],
  ['a.webp', { bitDepth: 16 }, /PNG and EXR only/],
  ['a.webp', { width: 20000 }, /16383/],
  ['missing/a.png', {}, /folder exist/],
  ['file/a.png', {}, /not a directory/],
  ['folder.png', {}, /is a folder/],
  [`${'a'.repeat(300)}.png`, {}, /too long/],
])('an output is refused beforehand: %.20s %j', async (name, options, message) => {
  writeFileSync(join(folder, 'file'), '');
  mkdirSync(join(folder, 'folder.png'));
  const check = checkOutput(join(folder, name), { ...size, ...options });
  await expect(check).rejects.toMatchObject({ badInput: true, message: expect.stringMatching(message) });
});

test('checking a good output leaves no trace', async () => {
  await checkOutput(join(folder, 'a.png'), size);
  expect(readdirSync(folder)).toEqual([]);
});

test('a missing denoiser says how to install it', async () => {
  vi.stubEnv('RAYFABRIC_OIDN', join(folder, 'absent.so'));
  await expect(loadDenoiser()).rejects.toThrow(/conda install/);
});
