// Stand-ins play the adapters and the peers, so that the choice among ports can be tested without hardware.
import { expect, test, vi } from 'vitest';
import { reportOnHost } from '../../src/launch/host-report.js';
import { Survey } from '../../src/launch/survey.js';

vi.mock('../../src/launch/host-report.js', async (original) => ({ ...(await original()), reportOnHost: vi.fn() }));
vi.mock('../../src/launch/probe.js', () => ({ serveProbes: async () => ({ address: '127.0.0.1:1', close() {} }) }));

const infiniBand = (device, gigabits, subnet = 'main') => ({
  device,
  port: 1,
  linkLayer: 'infiniband',
  gigabits,
  subnet,
});
const ethernet = { device: 'mlx5_0', port: 1, linkLayer: 'ethernet', gigabits: 400 };

function choose(own, theirs, unreachable = []) {
  reportOnHost.mockResolvedValue({ ports: own });
  const ask = async ({ kind, from }) =>
    theirs.map((report) =>
      kind === 'report' ? report : unreachable.includes(from.device) ? { failure: 'timed out' } : {},
    );
  const peers = { launcher: 'srun', names: theirs.map((_, index) => `rank ${index + 1}`), ask };
  return new Survey(peers, { listen: '127.0.0.1:0' }, {}).tryRdma();
}

const OWN = [infiniBand('storage', 400, 'other'), infiniBand('mlx5_2', 200), ethernet];
const PEER = { ports: [infiniBand('mlx5_1', 100), ethernet] };

test('the fastest InfiniBand port that every peer shares is chosen', async () => {
  expect((await choose(OWN, [PEER, { ports: OWN }])).port.device).toBe('mlx5_2');
  expect((await choose(OWN, [{ ports: OWN }])).port.device).toBe('storage');
});

test('a port is chosen only after a round trip, and a failure names the rank and the cause', async () => {
  expect((await choose(OWN, [PEER], ['mlx5_2'])).port.device).toBe('mlx5_0');
  expect((await choose(OWN, [PEER], ['mlx5_2', 'mlx5_0'])).failure).toMatch(/mlx5_2 port 1 .*rank 1: timed out/);
  expect((await choose(OWN, [PEER, { ports: [], obstacle: 'no addon' }])).failure).toBe('rank 2: no addon');
});
