// What users stored with the release opens whole. README.md says how each file was made.
import { cpSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { difference } from '../blender/compare.js';
import { renderJson, scratch, startRayfabric } from '../support/command.js';

const stored = (name) => join(import.meta.dirname, 'stored', name);
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const FRAME = [stored('still-life.glb'), '--size', '48x32'];

test.each([
  ['checkpoint-v1-tiles.bin', []],
  ['checkpoint-v1-passes.bin', ['--passes', 'albedo,depth']],
])('%s is continued by --resume', async (name, flags) => {
  const folder = scratch();
  cpSync(stored(name), join(folder, 'a.exr.checkpoint'));
  const args = [...FRAME, '--spp', 64, '-o', 'a.exr', '--resume', 'a.exr.checkpoint', ...flags];
  const { resumedTiles, nodes, warnings } = await renderJson(folder, args);
  expect(warnings.at(-1)).toContain('scene and size cannot be verified');
  expect(resumedTiles).toBeGreaterThanOrEqual(3);
  expect(nodes[0].samples).toBeLessThanOrEqual(0.7 * 48 * 32 * 64);
  if (flags.length === 0) return;
  // Version 1 has sums of depths.
  await renderJson(folder, [...FRAME, '--spp', 1, '-o', 'fresh.exr', ...flags]);
  expect((await difference(join(folder, 'a.depth.exr'), join(folder, 'fresh.depth.exr'))).brightness).toBeCloseTo(1, 0);
});

test("a sequence's finished frames are kept", async () => {
  const folder = scratch();
  cpSync(stored('sequence'), folder, { recursive: true });
  renameSync(join(folder, 'receipts'), join(folder, '.rayfabric'));
  const args = [...FRAME, '--spp', 16, '--frames', '1-4', '--fps', 4, '-o', 'f-#.png'];
  const { frames } = await renderJson(folder, [...args, '--resume', '.rayfabric']);
  expect(frames.map(({ skipped }) => skipped)).toEqual([true, true, true, false]);
});

test('an unfinished sweep carries on from its profile and its runs, and its results lose no field', async () => {
  const folder = scratch();
  cpSync(stored('sweep'), folder, { recursive: true });
  const args = ['sweep', '--profile', 'profile.json', '--nodes', '1,2,4', '-o', '.'];
  const { status, stderr } = await startRayfabric(folder, args).ended;
  expect(stderr).toMatch(/2 of 3 runs had finished/);
  expect(status).toBe(0);

  const columns = (path) => readFileSync(path, 'utf8').split('\n')[0].split(',');
  expect(columns(join(folder, 'results.csv'))).toEqual(expect.arrayContaining(columns(stored('results.csv'))));
  const [then, now] = [stored('results.json'), join(folder, 'results.json')].map(readJson);
  // The run on one node is made afresh, and the speed-ups are against it.
  expect(now.slice(1)).toMatchObject(then.slice(1).map((row) => ({ ...row, speedup: expect.any(Number) })));
});

test('a link calibration gives the simulated link its rate', async () => {
  const args = ['bench', 'bandwidth', '--link', stored('link.json'), '--bytes', '1MiB', '--json'];
  const { bytesPerSecond } = JSON.parse((await startRayfabric(scratch(), args).ended).stdout);
  const share = bytesPerSecond / readJson(stored('link.json')).bytesPerSecond;
  expect(share).toBeGreaterThan(0.9);
  expect(share).toBeLessThanOrEqual(1);
});
