// Replays run on threads, which load the built package.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { planSweep, runSweep } from '@rayfabric/sweep';
import { expect, test } from 'vitest';
import { evenProfile, scratch } from './support.js';

const sweep = (profile, grid, { frames, resident, ...options } = {}) =>
  runSweep(planSweep(grid, { frames, resident }), { folder: scratch(), profile, threads: 1, ...options });

function expectWithin(share, actual, expected) {
  expect(Math.abs(actual / expected - 1), `${actual} against ${expected}`).toBeLessThan(share);
}

test('a compute-bound frame takes its work over the summed speed of the threads', async () => {
  const grid = { nodes: [2, 8], nodeThreads: [1, 2], nodeSpeed: [1, '1:3'] };
  const { results, findings } = await sweep(evenProfile({ seconds: 100 }), grid);
  for (const { settings, frameSeconds, speedup, timeShares } of results) {
    expectWithin(
      0.05,
      frameSeconds,
      100 / (settings.nodes * settings.nodeThreads * (settings.nodeSpeed === 1 ? 1 : 2)),
    );
    expectWithin(0.05, speedup, settings.nodes / 2);
    expectWithin(
      1e-6,
      Object.values(timeShares).reduce((sum, share) => sum + share),
      1,
    );
  }
  expect(findings[0].text).toMatch(/rendering itself/);
});

test("a link-bound frame takes its bytes over the coordinator's link", async () => {
  const profile = evenProfile({ seconds: 1e-3, width: 1024, height: 1024 });
  const { results, findings } = await sweep(profile, {
    nodes: [4],
    link: ['SDR'],
    tileFormat: ['f32', 'f16'],
    tile: [128],
  });
  expectWithin(0.1, results[0].frameSeconds, 2 ** 24 / 1e9);
  expectWithin(0.1, results[1].frameSeconds, 2 ** 23 / 1e9);
  expect(findings[0].text).toMatch(/--tile-format f16.*the coordinator's link leaf0\[1\] -> host0\[1\]/);
});

test('the coordinator becomes the bottleneck when its costs say so', async () => {
  const profile = evenProfile({ seconds: 1e-3, costs: { decodeSecondsPerByte: { f32: 1e-6, f16: 0, rgba8: 0 } } });
  const { results, findings } = await sweep(profile, { nodes: [4], tile: [16] });
  expectWithin(0.02, results[0].frameSeconds, 128 * 128 * 16 * 1e-6);
  expect(findings[0].text).toMatch(/the coordinator's thread/);
});

test('a resident scene is paid for once', async () => {
  const profile = evenProfile({ seconds: 0.01, sceneBytes: 2e7 });
  const run = async (resident) => (await sweep(profile, { link: ['SDR'] }, { frames: 3, resident })).results[0];
  const [resident, resent] = [await run(true), await run(false)];
  // Each end registers the scene's memory, and then it crosses the link.
  const withScene = 0.01 + 2e7 * (2 * 0.06e-9 + 1e-9);
  expectWithin(0.05, resident.pace.firstFrameSeconds, withScene);
  expectWithin(0.05, resident.pace.framesPerSecond, 100);
  expect(resident.timeShares.scene).toBe(0);
  expectWithin(0.05, resent.pace.medianSeconds, withScene);
});

test('tiles past the limit are refused before anything runs', async () => {
  const refusal = { badInput: true, message: expect.stringContaining('--tile 1 makes 4,194,304 tiles') };
  await expect(sweep(evenProfile({ width: 2048, height: 2048 }), { tile: [64, 1] })).rejects.toMatchObject(refusal);
});

test('a run that fails is a row with its cause', async () => {
  const folder = scratch();
  const profile = evenProfile({ seconds: 1e-4, costs: { secondsPerMessage: 1e-4 } });
  const grid = {
    nodes: [16],
    tile: [4],
    tilesInFlight: [16],
    creditWindow: [1],
    rnrRetries: [0],
    flowControl: ['credits', 'none'],
  };
  const journal = join(folder, 'unfinished.jsonl');
  const onProgress = (done) => done === 2 && expect(readFileSync(journal, 'utf8')).not.toContain('error');
  const { results } = await sweep(profile, grid, { folder, onProgress });
  expect(results[0].rnrNaks).toBe(0);
  expect(results[1]).toMatchObject({ frameSeconds: null, error: expect.stringContaining('RNR') });
  for (const file of ['results.json', 'results.csv', 'report.html']) {
    expect(readFileSync(join(folder, file), 'utf8')).toMatch(/lost its connection.*RNR/);
  }
});

test('an interrupted sweep carries on, to the figures of an unbroken one on more threads', async () => {
  const [folder, profile, grid] = [scratch(), evenProfile(), { nodes: [1, 2, 3, 4], loss: [0.01] }];
  const stop = new AbortController();
  const onProgress = (done) => done === 2 && stop.abort(new Error('stopped'));
  await expect(sweep(profile, grid, { folder, signal: stop.signal, onProgress })).rejects.toThrow('stopped');
  expect(readFileSync(join(folder, 'report.html'), 'utf8')).toContain('Interrupted after 2 of 4 runs');
  appendFileSync(join(folder, 'unfinished.jsonl'), '\n{"key":"torn');

  const progress = [];
  const resumed = await sweep(profile, grid, { folder, onProgress: (done) => progress.push(done) });
  expect(progress).toEqual([2, 3, 4]);
  expect(resumed.results).toEqual((await sweep(profile, grid, { threads: 2 })).results);
  expect(existsSync(join(folder, 'unfinished.jsonl'))).toBe(false);
});

test("another profile does not take over an interrupted sweep's runs", async () => {
  const [folder, grid, stop] = [scratch(), { nodes: [1, 2] }, new AbortController()];
  const onProgress = (done) => done === 1 && stop.abort();
  await expect(sweep(evenProfile(), grid, { folder, signal: stop.signal, onProgress })).rejects.toThrow();
  const { results } = await sweep(evenProfile({ seconds: 10 }), grid, { folder });
  expectWithin(0.05, results[1].frameSeconds, 5);
});
