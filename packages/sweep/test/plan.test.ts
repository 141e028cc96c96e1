import { expect, test } from 'vitest';
import { planSweep } from '../src/plan.js';

test('every combination is run once, with links spelled as the manual does', () => {
  const { runs } = planSweep({ nodes: [1, 8, 8], link: ['qdr', '10gbe', 'QDR'] });
  expect(runs.map(({ nodes, link }) => `${nodes} ${link}`)).toEqual(['1 QDR', '1 10GbE', '8 QDR', '8 10GbE']);
  expect(runs[0]).toEqual({
    nodes: 1,
    transport: 'sim',
    link: 'QDR',
    queues: 1,
    buffers: 'shared',
    flowControl: 'credits',
  });
});

test('a transport is not rerun for settings that only another has', () => {
  const { runs } = planSweep({ transport: ['sim', 'tcp'], link: ['QDR', 'HDR'] });
  expect(runs.map(({ transport, link }) => [transport, link])).toEqual([
    ['sim', 'QDR'],
    ['sim', 'HDR'],
    ['tcp', undefined],
  ]);
});

test('a setting that the other settings leave idle gets a warning', () => {
  expect(planSweep({ link: ['10GbE'], mtu: [1024, 4096] }).warnings).toEqual([
    expect.stringMatching(/^--mtu has no effect/),
  ]);
  expect(planSweep({ link: ['10GbE', 'EDR'], mtu: [1024, 4096] }).warnings).toEqual([]);
});

const hundred = Array.from({ length: 101 }, (_, index) => index + 1);

test.each([
  [{ transport: ['tcp'], link: ['QDR', 'HDR'] }, {}, /--link has no effect on tcp/],
  [{ transport: ['tcp'], nodeSpeed: [2] }, {}, /--node-speed has no effect on tcp/],
  [{ gidIndex: [1] }, {}, /--gid-index has no effect on sim/],
  [{ nodes: [4, 8], topology: ['fat-tree:4,2'] }, {}, /with 8 nodes: .* has 8 hosts, but 9/],
  [{ topology: ['fat-tree:16,3'], routing: ['dmodk', 'mlid'] }, {}, /--routing mlid: .*LIDs/],
  [{ nodes: [2, 512], poolBytes: [2 ** 20] }, {}, /with 512 nodes: --pool-bytes is /],
  [{ mtu: [4096, 1500] }, {}, /--mtu 1500/],
  [{ link: ['EDRR'] }, {}, /EDRR/],
  [{ nodes: hundred, queues: hundred }, {}, /10,201 combinations/],
  [{}, { resident: true }, /--resident needs --frames 2/],
  [{ framesInFlight: [1, 4] }, { frames: 4 }, /--frames-in-flight 4 needs --frames 5/],
  [{ transport: ['tcp'] }, { frames: 3 }, /add --resident/],
])('refuses before anything runs: %#', (grid, sequence, message) => {
  expect(() => planSweep(grid, sequence)).toThrow(
    expect.objectContaining({ badInput: true, message: expect.stringMatching(message) }),
  );
});
