// The command on small files that are streamed as large ones would be.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { writeScan, writeTerrain } from '../bench/large-models.js';
import { scratch, startRayfabric } from '../support/command.js';

/** Meshes of more than 8,192 triangles are cut into pieces of 256, and textures past 1 MiB are deferred. */
const STREAMED = { RAYFABRIC_STREAMING_SCALE: String(2 ** -10) };
const PICTURE = ['--size', '48x36', '--spp', '2', '--threads', '1', '-o', 'out.png'];

function folderWithTerrain(): string {
  const folder = scratch();
  writeTerrain(join(folder, 'terrain.ply'), { triangles: 20_000, isShuffled: true });
  return folder;
}

async function render(folder: string, args: string[], env: object = STREAMED) {
  const { status, stdout, stderr } = await startRayfabric(folder, ['render', ...PICTURE, '--json', ...args], env).ended;
  expect(status, stderr).toBe(0);
  return {
    pixels: await sharp(readFileSync(join(folder, 'out.png')))
      .raw()
      .toBuffer(),
    ...JSON.parse(stdout),
  };
}

/** The inode of each file in the cache, which changes if the file is written again. */
function filesIn(folder: string): Record<string, number> {
  const blobs = join(folder, '.cache', 'blobs-v1');
  return Object.fromEntries(readdirSync(blobs).map((name) => [join(blobs, name), statSync(join(blobs, name)).ino]));
}

const meanDifference = (a: Buffer, b: Buffer): number =>
  a.reduce((sum, level, at) => sum + Math.abs(level - b[at]), 0) / a.length;

test('a streamed mesh looks as it does whole, and has the same bits whatever the memory, threads and cache', async () => {
  const folder = folderWithTerrain();
  const view = ['terrain.ply', '--look-from', '1,1,2', '--look-at', '0.5,0,0.5', '--floor'];
  const whole = await render(folder, view, {});
  expect(existsSync(join(folder, '.cache'))).toBe(false);
  const { pixels } = await render(folder, view);
  expect(meanDifference(pixels, whole.pixels)).toBeLessThan(0.05);

  const packed = filesIn(folder);
  // With the pieces' own bytes spoiled, only a render that reads none of them can succeed.
  const pieces = Object.keys(packed).find((path) => path.endsWith('.pieces')) as string;
  const sound = readFileSync(pieces);
  writeFileSync(pieces, Buffer.alloc(sound.indexOf('{"contents"')), { flag: 'r+' });
  const far = await render(folder, ['terrain.ply', '--look-from', '900,900,900', '--fov', '0.05', '--floor']);
  expect(meanDifference(pixels, far.pixels)).toBeGreaterThan(1);
  expect(filesIn(folder)).toEqual(packed);
  writeFileSync(pieces, sound);

  for (const [index, path] of Object.keys(packed).entries()) if (index % 7 === 0) truncateSync(path, 10);
  expect((await render(folder, [...view, '--threads', '2'])).pixels).toEqual(pixels);

  mkdirSync(join(folder, 'tmp'));
  const uncached = [...view, '--cache-size', '0', '--cache', 'unused', '--memory', '1.5MiB'];
  const paged = await render(folder, uncached, { ...STREAMED, TMPDIR: join(folder, 'tmp') });
  expect(paged.paging.misses).toBeGreaterThan(0);
  expect(paged.pixels).toEqual(pixels);
  expect([readdirSync(join(folder, 'tmp')), existsSync(join(folder, 'unused'))]).toEqual([[], false]);
});

test('two renders may fill one cache at once', async () => {
  const folders = [folderWithTerrain(), scratch()];
  const args = [join(folders[0], 'terrain.ply'), '--cache', join(folders[0], '.cache')];
  const [first, second] = await Promise.all(folders.map((folder) => render(folder, args)));
  expect(first.pixels).toEqual(second.pixels);
  expect(Object.keys(filesIn(folders[0])).filter((name) => /\.(part|pieces)$/.test(name))).toEqual([
    expect.stringMatching(/pieces$/),
  ]);
});

test('deferred textures are packed once, again if they change, and are left out if they are damaged', async () => {
  const folder = scratch();
  await writeScan(join(folder, 'scan.gltf'), { textures: 4, side: 600, triangles: 2 });
  const expectSameAsWhole = async () => {
    const [streamed, whole] = [
      await render(folder, ['scan.gltf', '--memory', '2MiB']),
      await render(folder, ['scan.gltf'], {}),
    ];
    expect(streamed.pixels).toEqual(whole.pixels);
    // Whether so little memory counts as thrashing depends on timing.
    const warnings = streamed.warnings.filter((warning) => !warning.startsWith('the render thrashed'));
    // libvips has one buffer for its errors, so decoders that run together may lose a reason.
    const subjectOf = (warning) => warning.replace(/(?<=is left out): .*/s, '');
    expect(warnings.map(subjectOf)).toEqual(whole.warnings.map(subjectOf));
    return { ...streamed, warnings };
  };
  const before = await expectSameAsWhole();
  const packed = filesIn(folder);
  writeFileSync(join(folder, 'scan-0.jpg'), readFileSync(join(folder, 'scan-1.jpg')));
  truncateSync(join(folder, 'scan-2.jpg'), 2000);
  const after = await expectSameAsWhole();
  expect(after.pixels).not.toEqual(before.pixels);
  expect(after.warnings).toEqual([expect.stringContaining('"scan-2.jpg" is left out')]);
  expect(filesIn(folder)).toEqual(packed);
});

test('a cache that is too small for the scene is refused with the amount, and one that is full makes room', async () => {
  const folder = folderWithTerrain();
  const refused = await startRayfabric(
    folder,
    ['render', 'terrain.ply', ...PICTURE, '--cache-size', '100KiB'],
    STREAMED,
  ).ended;
  expect(refused).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/needs at least 2\.\d MiB .* --cache-size allows 100 KiB/),
  });
  expect(filesIn(folder)).toEqual({});

  const old = join(folder, '.cache', 'blobs-v1', `${'0'.repeat(64)}.pieces`);
  writeFileSync(old, Buffer.alloc(4_000_000));
  await render(folder, ['terrain.ply', '--cache-size', '5MiB']);
  expect(existsSync(old)).toBe(false);
});

test('info says whether a scene will be resident', async () => {
  const folder = folderWithTerrain();
  const info = async (...args: string[]) =>
    (await startRayfabric(folder, ['info', 'terrain.ply', ...args], STREAMED).ended).stdout;
  expect(JSON.parse(await info('--json'))).toMatchObject({ triangles: 20_000, resident: true });
  expect(await info('--memory', '256KiB')).toContain('it will be paged');
});
