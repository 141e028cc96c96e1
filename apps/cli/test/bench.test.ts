import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch, startRayfabric } from '../../../test/support/command.js';

async function bench(folder, args, env = {}) {
  const { status, stdout, stderr } = await startRayfabric(folder, ['bench', ...args.split(' ')], env).ended;
  expect(status, stderr).toBe(0);
  return args.includes('--json') ? JSON.parse(stdout) : stdout;
}

test('a table over sizes says that it is simulated', async () => {
  const table = await bench(scratch(), 'bandwidth --bytes 64KiB,64 --iterations 50');
  expect(table).toMatch(/^Simulated bandwidth of send, messaging layer, on sim\n.*Gb\/s.*\n +64 B .*\n64 KiB /);
});

test('on one machine, tcp is measured against a second process', async () => {
  const report = await bench(scratch(), 'latency --transport tcp --bytes 64 --iterations 20 --json');
  expect(report).toMatchObject({ transport: 'tcp', simulated: false, bytes: 64, iterations: 20 });
  expect(report.microseconds).toBe(report.roundTripMicroseconds / 2);
});

test('a flag that the transport has no use for gets a warning', async () => {
  const args = 'bench latency --busy-poll --loss 0.1 --bytes 8 --iterations 5'.split(' ');
  const { stderr } = await startRayfabric(scratch(), args).ended;
  expect(stderr).toMatch(/^.*--busy-poll has no effect on sim\n$/);
});

test('a link calibrated against a listening peer is what the simulator then runs at', async () => {
  const [folder, env] = [scratch(), { RAYFABRIC_TOKEN: 'secret' }];
  const peer = startRayfabric(folder, ['bench', '--listen', '127.0.0.1:0'], env);
  const [, address] = await peer.says(/--join (\S+)\n/);
  await bench(folder, `calibrate --join ${address} --iterations 30 -o link.json`, env);
  expect((await peer.ended).status).toBe(0);

  const link = JSON.parse(readFileSync(join(folder, 'link.json'), 'utf8'));
  expect(link).toMatchObject({ format: 'rayfabric-link', version: 1 });
  const simulated = await bench(folder, 'bandwidth --link link.json --op write --bytes 256KiB --iterations 50 --json');
  expect(simulated.simulated).toBe(true);
  expect(simulated.bytesPerSecond).toBeLessThanOrEqual(link.bytesPerSecond * 1.01);
});

test.each([
  ['', /name a test/],
  ['latncy', /Did you mean latency/],
  ['latency --bytes 0', /--bytes/],
  ['latency --mtu 1500', /mtu is 1500/],
  ['calibrate --transport sim', /real link/],
  ['calibrate -o missing/link.json', /cannot write missing/],
])('"bench %s" is bad usage', async (args, message) => {
  const { status, stderr } = await startRayfabric(scratch(), ['bench', ...args.split(' ').filter(Boolean)]).ended;
  expect(stderr).toMatch(message);
  expect(status).toBe(2);
});
