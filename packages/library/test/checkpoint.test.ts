import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { Frame } from '@rayfabric/film';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { scratch } from '../../../test/support/command.ts';
import { withCheckpoint } from '../dist/checkpoint/checkpoint.js';
import { provenanceWith, RECORD_BYTES, run, startRun, TILES } from './support/toy-render.ts';

const outputIn = (name = 'é a.png') => join(scratch(), name);
const filesBeside = (output) => readdirSync(dirname(output)).sort();
const AFRESH = { rendered: TILES, resumedTiles: 0 };

test('an interrupted render continues, as often as it is interrupted, and leaves nothing when done', async () => {
  const output = outputIn();
  await run(output, { stopAfter: 5 });
  await run(output, { stopAfter: 7 });
  expect(filesBeside(output)).toEqual(['é a.png.checkpoint']);
  expect(await run(output)).toEqual({ rendered: TILES - 12, resumedTiles: 12, mixed: false, warnings: [] });
  expect(filesBeside(output)).toEqual([]);
});

test('the tile size may change between runs', async () => {
  const output = outputIn();
  await run(output, { stopAfter: 5, tile: 13 });
  await run(output, { stopAfter: 30, tile: 5 });
  expect((await run(output)).rendered).toBeLessThan(TILES - 5);
});

test.each([
  ['another scene', { scene: 'blue' }],
  ['seed 0, not 2', { seed: 2 }],
  ['clamp off, not 10', { clamp: 10 }],
  ['look from off, not 1,2,3', { lookFrom: [1, 2, 3] }],
  ['tile format f32, not f16', { tileFormat: 'f16' }],
  ['spp 6, not 3', { spp: 3 }],
])('with %s it is set aside, and the right command finds it again', async (difference, change) => {
  const output = outputIn();
  await run(output, { stopAfter: 9 });
  await run(output, { ...change, stopAfter: 2 });
  expect(await run(output, change)).toMatchObject({ resumedTiles: 2, warnings: [expect.stringContaining(difference)] });
  expect(await run(output)).toMatchObject({ resumedTiles: 9, warnings: [] });
});

test('at most nine are kept, and the one with the least work goes', async () => {
  const output = outputIn();
  for (const [seed, stopAfter] of [9, 8, 7, 2, 6, 5, 4, 3, 3].entries()) await run(output, { seed, stopAfter });
  const { warnings } = await run(output, { seed: 9, stopAfter: 1 });
  expect(warnings.at(-1)).toMatch(/checkpoint\.3, with the least work, is deleted/);
  expect(filesBeside(output)).toHaveLength(9);
  expect(await run(output, { seed: 0 })).toMatchObject({ resumedTiles: 9 });
  expect(await run(output, { seed: 3 })).toMatchObject(AFRESH);
});

test('a kept checkpoint takes more samples', async () => {
  const output = outputIn();
  await run(output, { keep: true });
  expect(await run(output, { keep: true })).toMatchObject({ rendered: 0, warnings: [] });
  expect(await run(output, { spp: 11 })).toMatchObject({ resumedTiles: TILES, warnings: [] });
  expect(filesBeside(output)).toEqual([]);
});

describe('two commands on one output', () => {
  test('keep their tiles apart', async () => {
    const output = outputIn();
    const [red, blue] = await Promise.all(['red', 'blue'].map((scene) => startRun(output, { scene })));
    for (let turn = 0; turn < 4; turn++) {
      for (const command of [red, blue]) command.render(2);
      await Promise.all([red.save(), blue.save()]);
    }
    await Promise.all([red.interrupt(), blue.interrupt()]);
    for (const scene of ['red', 'blue']) expect(await run(output, { scene })).toMatchObject({ resumedTiles: 8 });
  });

  test.each([[{ spp: 1 }], [{ scene: 'blue' }], [{}]])(
    'lose nothing when the second, %j, ends first',
    async (second) => {
      const output = outputIn();
      const job = await startRun(output);
      job.render(5);
      await job.save();
      await run(output, second);
      job.render(1);
      await job.interrupt();
      expect(await run(output)).toMatchObject({ resumedTiles: 6 });
    },
  );
});

describe('after an upgrade', () => {
  test('with another kernel and layout it is continued, and says from then on that the bits differ', async () => {
    const output = outputIn();
    await run(output, { stopAfter: 4, build: 'old' });
    const expected = { mixed: true, warnings: [expect.stringContaining('bits will differ')] };
    expect(await run(output, { stopAfter: 1 })).toMatchObject({ resumedTiles: 4, ...expected });
    expect(await run(output)).toMatchObject({ resumedTiles: 5, ...expected });
  });

  test('with another picture revision it is kept until --resume names it', async () => {
    const output = outputIn();
    const resume = `${output}.checkpoint`;
    await run(output, { stopAfter: 4, revision: 0 });
    expect(await run(output)).toMatchObject({ ...AFRESH, warnings: [expect.stringContaining(`--resume ${resume}`)] });
    expect(await run(output, { resume })).toMatchObject({ resumedTiles: 4, mixed: true });
  });
});

test('--resume takes a file from elsewhere and leaves it there, but refuses one of another picture', async () => {
  const [first, second] = [outputIn(), outputIn()];
  const resume = `${first}.checkpoint`;
  await run(first, { stopAfter: 4 });
  await expect(run(second, { resume, seed: 1 })).rejects.toThrow(/cannot resume.*seed 0, not 1/);
  await expect(run(second, { resume: first })).rejects.toThrow(/no such file/);
  expect(await run(second, { resume })).toMatchObject({ resumedTiles: 4, warnings: [] });
  expect(existsSync(resume)).toBe(true);
});

test('a torn tail or a damaged record costs only its own tile', async () => {
  const output = outputIn();
  const path = `${output}.checkpoint`;
  await run(output, { stopAfter: 6 });
  const whole = readFileSync(path);
  const headerBytes = whole.length - 6 * RECORD_BYTES;
  const flipped = Buffer.from(whole);
  flipped[headerBytes + RECORD_BYTES + 100] ^= 1;
  const cases = [
    [whole.subarray(0, -1), 5],
    [whole.subarray(0, headerBytes + 2 * RECORD_BYTES + 10), 2],
    [Buffer.concat([whole, Buffer.alloc(4096)]), 6],
    [flipped, 5],
    ...[0, 7, 40].map((length) => [whole.subarray(0, length), 0]),
  ];
  for (const [bytes, sound] of cases) {
    writeFileSync(path, bytes);
    await run(output, { stopAfter: 2 });
    expect(await run(output)).toMatchObject({ rendered: TILES - sound - 2, warnings: [] });
    expect(filesBeside(output)).toEqual([]);
  }
});

describe('a version 1 file', () => {
  // Two 2x1 tiles of a 4x2 frame, whose floats count up from 0 and from 100. Never write it again.
  const fixture = readFileSync(new URL('fixtures/checkpoint-v1.bin', import.meta.url));
  async function open(bytes, { resumes = true, ...shape } = {}) {
    const [output, warnings] = [outputIn(), []];
    const path = `${output}.checkpoint`;
    const frame = new Frame({ width: 4, height: 2, channels: 4, ...shape });
    writeFileSync(path, bytes);
    const options = { output, provenance: provenanceWith({}), onWarning: (message) => warnings.push(message) };
    await withCheckpoint(frame, { ...options, resume: resumes ? path : undefined }, async () => {});
    return { frame, warnings, isKept: existsSync(path) };
  }

  test('is kept, and the warning names --resume', async () => {
    const { frame, warnings, isKept } = await open(fixture, { resumes: false });
    expect([isKept, warnings]).toEqual([true, [expect.stringMatching(/--resume .*\.checkpoint$/)]]);
    expect(frame.samples.some(Boolean)).toBe(false);
  });

  test('is adopted whole by --resume, with a warning', async () => {
    const { frame, warnings } = await open(fixture);
    const countingFrom = (first) => Array.from({ length: 8 }, (_, index) => first + index);
    expect(warnings).toEqual([expect.stringContaining('scene and size cannot be verified')]);
    expect([...frame.samples]).toEqual([6, 6, 0, 0, 0, 0, 4, 4]);
    expect([...frame.sums]).toEqual([...countingFrom(0), ...Array(16).fill(0), ...countingFrom(100)]);
  });

  test.each([[{ width: 3 }], [{ channels: 8 }]])('is refused for a frame of %j', async (shape) => {
    await expect(open(fixture, shape)).rejects.toThrow(/do not fit/);
  });

  test('is not taken for one of a later version', async () => {
    const later = Buffer.from(fixture.toString('latin1').replace('checkpoint 1', 'checkpoint 12'), 'latin1');
    await expect(open(later)).rejects.toThrow(/later version/);
    expect(await open(later, { resumes: false })).toMatchObject({ isKept: true });
  });
});

test("somebody else's file in its place is refused, and left alone", async () => {
  const output = outputIn();
  const path = `${output}.checkpoint`;
  writeFileSync(path, 'my notes');
  await expect(run(output)).rejects.toMatchObject({ badInput: true, message: expect.stringContaining(path) });
  expect(readFileSync(path, 'utf8')).toBe('my notes');
});

test('it catches up after a failure to write, and after being deleted', async () => {
  const output = join(scratch(), 'not there yet', 'a.png');
  const job = await startRun(output);
  job.render(3);
  await job.save();
  expect(job.warnings).toEqual([expect.stringContaining('cannot write the checkpoint')]);
  mkdirSync(dirname(output));
  await job.save();
  const { size } = statSync(`${output}.checkpoint`);
  expect(size).toBeGreaterThan(3 * RECORD_BYTES);
  rmSync(`${output}.checkpoint`);
  await job.save();
  expect(statSync(`${output}.checkpoint`).size).toBe(size);
  await job.interrupt();
});

test('a kill at any moment loses only the tiles of the last 2 seconds', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  const [output, stepMs] = [outputIn(), 400];
  const job = await startRun(output);
  for (let finished = 1; finished <= 20; finished++) {
    job.render(1);
    vi.advanceTimersByTime(stepMs);
    await job.checkpoint.saving;
    const afterKill = outputIn();
    if (existsSync(`${output}.checkpoint`)) copyFileSync(`${output}.checkpoint`, `${afterKill}.checkpoint`);
    expect(finished - (await run(afterKill)).resumedTiles).toBeLessThanOrEqual(2000 / stepMs);
  }
  await job.interrupt();
});
