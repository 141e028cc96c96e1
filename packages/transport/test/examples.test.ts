import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { scratch, start, succeed } from '../../../test/support/command.js';

const cwd = fileURLToPath(new URL('..', import.meta.url));
const node = async (...args) => (await succeed(process.execPath, args, { cwd })).stdout;

test('the file copy copies a file', async () => {
  const folder = scratch();
  const [original, copy] = [join(folder, 'original é.bin'), join(folder, 'copy.bin')];
  const bytes = randomBytes(5_000_003);
  writeFileSync(original, bytes);
  const receiver = start(process.execPath, ['examples/file-copy.js', 'receive', copy], { cwd });
  const [address] = await once(receiver.child.stdout, 'data');
  expect(await node('examples/file-copy.js', 'send', original, address.trim())).toBe('5000003 bytes saved\n');
  expect((await receiver.ended).status).toBe(0);
  expect(readFileSync(copy).equals(bytes)).toBe(true);
});

test('the parameter server converges', async () => {
  const [, error] = /largest error (\S+) after [\d.]+ simulated ms/.exec(await node('examples/parameter-server.js'));
  expect(Number(error)).toBeLessThan(1e-6);
});

test.each([
  ['README.md', ['hello, world\n']],
  ['docs/messaging.md', ['0.5\n', expect.stringMatching(/^\d\.\d+ simulated ms\n$/)]],
  ['docs/bench.md', ['1.08 simulated µs\n']],
  ['docs/simulator.md', [expect.stringMatching(/^1 MiB took 0\.\d+ simulated ms\n$/)]],
  ['docs/fabric.md', [expect.stringMatching(/\n124\n0\.\d+\n$/)]],
  ['docs/verbs.md', ['42 1 2 3\n', 'conforms\n']],
])('the samples in %s run, and their processes end', async (page, outputs) => {
  const samples = [...readFileSync(join(cwd, page), 'utf8').matchAll(/```js\n(.*?)```/gs)];
  expect(await Promise.all(samples.map(([, code]) => node('--input-type=module', '-e', code)))).toEqual(outputs);
});
