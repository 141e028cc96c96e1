import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CORNELL, ROOT, scratch, startRayfabric } from '../../../test/support/command.js';

const info = (...args) => startRayfabric(scratch(), ['info', ...args]).ended;

test('info lists what the other flags can name', async () => {
  const { stdout } = await info(join(ROOT, 'scenes/pendulums.js'));
  expect(stdout).toMatch(/^ *0 +perspective, 28° +6\.6,2\.2,4\.4$/m);
  expect(stdout).toMatch(/^ *0 +wave +24 s$/m);
  expect(stdout).toContain('no variants');
});

test('info --json gives counts, bounds and memory', async () => {
  const report = JSON.parse((await info(CORNELL, '--json')).stdout);
  const bounds = {
    min: [-1, 0, -1].map((value) => expect.closeTo(value)),
    max: [1, 2, 1].map((value) => expect.closeTo(value)),
  };
  expect(report).toMatchObject({ triangles: 984, materials: 4, emissiveMaterials: 1, bounds });
  expect(report.memoryBytes).toBeGreaterThan(984 * 36);
});

test('a missing scene is bad input', async () => {
  expect(await info('absent.glb')).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('absent.glb: no such file'),
  });
});
