import { EventEmitter } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CORNELL, RAYFABRIC, scratch, start, startRayfabric } from '../../../test/support/command.ts';
import { followProgress } from '../dist/commands/render/report.js';

const RENDER = [RAYFABRIC, 'render', CORNELL, '--size', '16x16', '--spp', 1, '-o', 'a.png'];
const inShell = (cwd, line, args) => start('sh', ['-c', line, process.execPath, ...args], { cwd }).ended;
const hasFullDevice = existsSync('/dev/full');

test('a render outlives the reader of its messages', async () => {
  const folder = scratch();
  const { child, ended } = start(process.execPath, [...RENDER, '--frames', 3, '-o', '#.png'], { cwd: folder });
  child.stderr.destroy();
  expect((await ended).status).toBe(0);
  expect(existsSync(join(folder, '3.png'))).toBe(true);
});

test.runIf(hasFullDevice)('a full stderr is no failure, and a full stdout is one', async () => {
  expect((await inShell(scratch(), '"$0" "$@" 2>/dev/full', RENDER)).status).toBe(0);
  const { status, stderr } = await inShell(scratch(), '"$0" "$@" --json >/dev/full', RENDER);
  expect(stderr).toMatch(/error: cannot write the result to stdout \(ENOSPC\)\n$/);
  expect(status).toBe(1);
});

test('control characters in names never reach the terminal', async () => {
  const folder = scratch();
  const name = 'a\x1b]0;b\x07\x9b2J\u202ec';
  const gltf = { asset: { version: '2.0' }, scenes: [{ nodes: [0] }], nodes: [{ name, camera: 0 }] };
  const cameras = [{ type: 'perspective', perspective: { yfov: 1, znear: 1 } }];
  writeFileSync(join(folder, 'a.gltf'), JSON.stringify({ ...gltf, cameras }));
  const commands = [
    ['info', 'a.gltf'],
    ['info', 'a.gltf', '--json'],
    ['info', `--${name}`],
    ['render', 'a.gltf', '-o', 'a.png', '--spp', name],
  ];
  for (const { stdout, stderr } of await Promise.all(commands.map((args) => startRayfabric(folder, args).ended))) {
    expect(stdout + stderr).toContain(']0;b');
    expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  }
});

test('the time left leaves resumed tiles and skipped frames out of its rate', () => {
  let nowMs = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => nowMs);
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => void vi.restoreAllMocks());
  const farm = new EventEmitter();
  const progress = followProgress(farm, 4, false);
  const at = (seconds, event, frameId, doneSamples) => {
    nowMs = 1000 * seconds;
    farm.emit(event, { frameId, doneSamples, totalSamples: 100, resumedTiles: 0 });
  };
  // The farm does one sample a second, and 400 less 100 skipped and 140 resumed are to be done.
  at(0, 'frame', 0, 50);
  progress.skip();
  at(0, 'frame', 1, 90);
  at(10, 'tile', 0, 60);
  expect(write.mock.lastCall[0]).toMatch(/ 62% {2}2 min 3[01] s left/);
});
