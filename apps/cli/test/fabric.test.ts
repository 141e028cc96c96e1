import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch, startRayfabric } from '../../../test/support/command.js';

const fabric = (folder, flags) => startRayfabric(folder, ['fabric', ...flags.split(' ')]).ended;

test('reports, traces, draws and exports a tree', async () => {
  const folder = scratch();
  const flags = '--topology fat-tree:4,3 --routing MLID --trace 1,HOST4 --svg out/tree.svg --export out --json';
  const report = JSON.parse((await fabric(folder, flags)).stdout);
  expect(report).toMatchObject({ hosts: 16, switches: 20, lmc: 2, busiestLinkFlows: 14 });
  expect(report.routes).toEqual([{ destinationLid: 21, links: expect.arrayContaining(['level1-1[3] -> root2[1]']) }]);
  expect(report.simulated.results[0].throughput).toBeCloseTo(0.2, 1);
  expect(readdirSync(join(folder, 'out')).sort()).toEqual(['fabric.net', 'guid2lid', 'lfts.txt', 'tree.svg']);
  expect(readFileSync(join(folder, 'out/tree.svg'), 'utf8')).toContain('root0[1]: 12 flows');
});

test.for([
  ['--topology fat-tree:16,3', /49151 unicast LIDs/],
  ['--trace 0,hots3', /Did you mean host3\?/],
  ['--link 10GbE', /not InfiniBand/],
  ['--link EDX --nodes 600', /choose SDR/],
  ['--trace 3,host3', /different hosts/],
  ['--mtu 1500', /one of 256/],
])('refuses %s with the reason', async ([flags, message]) => {
  expect(await fabric(scratch(), flags)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
});
