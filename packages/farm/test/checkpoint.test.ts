import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startFarm } from '@rayfabric/farm';
import { Frame } from '@rayfabric/film';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { scratch } from '../../../test/support/command.ts';
import { Checkpoint } from '../dist/checkpoint/checkpoint.js';
import { fingerprint, noise, renderAlone, ToyTracer, toySettings } from './support/toy-tracer.ts';

const settings = toySettings({ width: 48, height: 32 });
const HEADER_BYTES = 55;
const RECORD_BYTES = 24 + 8 * 8 * 16;

/** Renders on a new farm, as a new run of the command would; with `stopAfter`, is interrupted at that tile. */
async function run(checkpoint, { stopAfter, nodes = 2, scene = 'mesh', ...more } = {}) {
  const tracer = new ToyTracer();
  const farm = await startFarm({ tracer, nodes });
  const request = { manifest: tracer.pack([noise(500, scene)]).manifest, settings, tile: 8, checkpoint, ...more };
  const stop = new AbortController();
  const warnings = [];
  farm.on('warning', (message) => warnings.push(message)).on('tile', () => --stopAfter === 0 && stop.abort());
  try {
    const { frame, tiles, resumedTiles } = await farm.render(request, stop);
    if (!more.tileFormat) {
      expect(fingerprint(frame)).toBe(fingerprint(renderAlone(request.manifest, request.settings, request.region)));
    }
    return { tiles, resumedTiles, warnings };
  } catch (error) {
    if (error !== stop.signal.reason) throw error;
  } finally {
    await farm.close();
  }
}

test('an interrupted render continues, as often as it is interrupted', async () => {
  const path = join(scratch(), 'é a.checkpoint');
  await run(path, { stopAfter: 5 });
  await run(path, { stopAfter: 7 });
  expect(await run(path)).toEqual({ tiles: 12, resumedTiles: 12, warnings: [] });
  expect(await run(path)).toEqual({ tiles: 0, resumedTiles: 24, warnings: [] });
});

test('nodes, tile size and passes may change between runs', async () => {
  const path = join(scratch(), 'checkpoint');
  await run(path, { stopAfter: 17, progressive: true, tile: 13 });
  await run(path, { stopAfter: 30, progressive: true, tile: undefined, nodes: 5 });
  expect((await run(path, { nodes: 1 })).resumedTiles).toBeGreaterThan(30);
});

test.each([
  ['scene', { scene: 'other' }],
  ['seed', { settings: { ...settings, seed: 2 } }],
  ['sample count', { settings: { ...settings, spp: 8 } }],
  ['clamp', { settings: { ...settings, clamp: 10 } }],
  ['region', { region: { x: 0, y: 0, width: 48, height: 24 } }],
  ['tile format', { tileFormat: 'f16' }],
])('another %s never reuses it', async (_, change) => {
  const path = join(scratch(), 'checkpoint');
  await run(path, { stopAfter: 9 });
  expect(await run(path, change)).toMatchObject({ resumedTiles: 0, warnings: [expect.stringContaining('afresh')] });
});

test('a torn tail or a damaged record costs only its own tile', async () => {
  const path = join(scratch(), 'checkpoint');
  await run(path, { stopAfter: 6 });
  const whole = readFileSync(path);
  expect(whole.length).toBe(HEADER_BYTES + 6 * RECORD_BYTES);
  const flipped = Buffer.from(whole);
  flipped[HEADER_BYTES + RECORD_BYTES + 100] ^= 1;
  const cases = [
    [whole.subarray(0, -1), 5],
    [whole.subarray(0, HEADER_BYTES + 2 * RECORD_BYTES + 10), 2],
    [Buffer.concat([whole, Buffer.alloc(4096)]), 6],
    [flipped, 5],
    ...[0, 7, 40].map((length) => [whole.subarray(0, length), 0]),
  ];
  for (const [bytes, sound] of cases) {
    writeFileSync(path, bytes);
    await run(path, { stopAfter: 2 });
    expect(await run(path)).toEqual({ tiles: 22 - sound, resumedTiles: sound + 2, warnings: [] });
  }
});

describe('a version 1 file', () => {
  // Two 2x1 tiles of a 4x2 frame, whose floats count up from 0 and from 100. Never write it again.
  const fixture = new URL('fixtures/checkpoint-v1.bin', import.meta.url);
  const request = {
    manifest: { version: 1, root: 'ab'.repeat(32), blobs: [] },
    settings: { width: 4, height: 2, spp: 6, bounces: 8, seed: 0, filter: 'box' },
  };
  async function open(bytes) {
    const [path, frame, warnings] = [
      join(scratch(), 'checkpoint'),
      new Frame({ width: 4, height: 2, channels: 4 }),
      [],
    ];
    writeFileSync(path, bytes);
    const checkpoint = await Checkpoint.open(path, request, frame, (message) => warnings.push(message));
    await checkpoint.close(true);
    return { frame, warnings, tiles: checkpoint.resumedTiles };
  }

  test('still opens', async () => {
    const { frame, warnings, tiles } = await open(readFileSync(fixture));
    const countingFrom = (first) => Array.from({ length: 8 }, (_, index) => first + index);
    expect([tiles, warnings]).toEqual([2, []]);
    expect([...frame.samples]).toEqual([6, 6, 0, 0, 0, 0, 4, 4]);
    expect([...frame.sums]).toEqual([...countingFrom(0), ...Array(16).fill(0), ...countingFrom(100)]);
  });

  test('is not taken for one of a later version', async () => {
    const later = Buffer.from(readFileSync(fixture, 'latin1').replace('checkpoint 1', 'checkpoint 12'), 'latin1');
    expect(await open(later)).toMatchObject({ tiles: 0, warnings: [expect.stringContaining('another version')] });
  });
});

test("somebody else's file in its place is refused, and left alone", async () => {
  const path = join(scratch(), 'checkpoint');
  writeFileSync(path, 'my notes');
  await expect(run(path)).rejects.toMatchObject({ badInput: true, message: expect.stringContaining(path) });
  expect(readFileSync(path, 'utf8')).toBe('my notes');
});

test('it is saved every second, and catches up after a failure to write', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const folder = join(scratch(), 'not there yet');
  const path = join(folder, 'checkpoint');
  const frame = new Frame({ width: 48, height: 32, channels: 4 });
  const warnings = [];
  const request = { manifest: new ToyTracer().pack([]).manifest, settings };
  const checkpoint = await Checkpoint.open(path, request, frame, (message) => warnings.push(message));
  const rect = { x: 8, y: 8, width: 8, height: 8 };
  frame.add(rect, new Float32Array(256).fill(0.5), 6);
  checkpoint.changed(rect);

  vi.advanceTimersByTime(1000);
  await checkpoint.saving;
  expect(warnings).toEqual([expect.stringContaining('cannot write the checkpoint')]);
  expect(existsSync(path)).toBe(false);
  mkdirSync(folder);
  await new Promise(setImmediate);
  vi.advanceTimersByTime(1000);
  await checkpoint.saving;
  expect(readFileSync(path).length).toBe(HEADER_BYTES + RECORD_BYTES);
  await checkpoint.close(false);
});
