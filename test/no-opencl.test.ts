import { expect, test } from 'vitest';
import { CORNELL, scratch, startRayfabric } from './support/command.js';

const env = { RAYFABRIC_OPENCL: 'absent.so', RAYFABRIC_TOKEN: 'token' };
const RENDER = ['render', CORNELL, '--size', '8x8', '--spp', '1', '-o', 'a.png'];

test('with no OpenCL, rendering works, and --gpu says what to install', async () => {
  const commands = [RENDER, [...RENDER, '--gpu', 'all'], ['worker', '--join', '127.0.0.1:1', '--gpu', 'all']];
  const outcomes = await Promise.all(commands.map((args) => startRayfabric(scratch(), args, env).ended));
  const refusal = { status: 2, stderr: expect.stringMatching(/OpenCL cannot be used.*Install the GPU's driver/) };
  expect(outcomes).toMatchObject([{ status: 0 }, refusal, refusal]);
});

test.each([
  [['--threads', '0'], 'add --gpu'],
  [['--gpu', 'all', '--transport', 'sim'], 'simulated nodes have no GPUs'],
  [['--gpu', 'all', '--listen', '127.0.0.1:0'], 'add --nodes 1'],
])('%j is refused', async (flags, remedy) => {
  const outcome = await startRayfabric(scratch(), [...RENDER, ...flags], env).ended;
  expect(outcome).toMatchObject({ status: 2, stderr: expect.stringContaining(remedy) });
});
