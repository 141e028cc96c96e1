import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import {
  buildSubnet,
  drawSubnet,
  exportSubnet,
  hasCreditLoop,
  linkLoads,
  ROUTINGS,
  traceRoute,
} from '../../src/fabric/index.js';
import { everyRoute } from '../../src/fabric/routes.js';

const folder = mkdtempSync(join(tmpdir(), 'fabric-'));
afterAll(() => rmSync(folder, { recursive: true }));

function save(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const read = (net, options = {}) => buildSubnet({ topology: save('réseau 1.net', net), ...options });
const hops = (subnet, from, to) => traceRoute(subnet, from, to).map((link) => subnet.topology.nodes[link.to].name);
const paths = (subnet) => [...everyRoute(subnet)].map(({ links }) => links.map(({ fromPort }) => fromPort).join());

/** Switches s0, s1... with the given numbers of hosts, and cables between pairs of them. */
function netOf(hostCounts, cables) {
  const switches = hostCounts.map(() => []);
  const hosts = hostCounts.flatMap((count, s) =>
    Array.from({ length: count }, (_, h) => {
      const port = switches[s].push(`"h${s}-${h}"[1]`);
      return `Hca 1 "h${s}-${h}"\n[1] "s${s}"[${port}]\n`;
    }),
  );
  for (const [a, b] of cables) {
    switches[a].push(`"s${b}"[${switches[b].length + 1}]`);
    switches[b].push(`"s${a}"[${switches[a].length}]`);
  }
  const record = (ports, s) => `Switch 64 "s${s}"\n${ports.map((to, port) => `[${port + 1}] ${to}\n`).join('')}`;
  return [...switches.map(record), ...hosts].join('\n');
}

const SITE = `#
# Topology file

vendid=0x2c9
devid=0xd2f0
sysimgguid=0xb8599f0300a1b2c0
switchguid=0xb8599f0300a1b2c0(b8599f0300a1b2c0)
Switch	41 "S-b8599f0300a1b2c0"		# "Quantum Mellanox Technologies" base port 0 lid 3 lmc 0
[1]	"H-0c42a10300112230"[1](c42a10300112230) 		# "node10 HCA-1" lid 7 4xHDR
[2]	"H-0c42a10300112240"[1](c42a10300112240) 		# "node2 HCA-1" lid 8 4xHDR
[30]	"S-b8599f0300a1b2d0"[30]		# "Quantum Mellanox Technologies" lid 4 1xHDR
[41]	"H-b8599f0300a1b2c8"[1](b8599f0300a1b2c8) 		# "Mellanox Technologies Aggregation Node" lid 9 4xHDR

switchguid=0xb8599f0300a1b2d0(b8599f0300a1b2d0)
Switch	41 "S-b8599f0300a1b2d0"		# "Quantum Mellanox Technologies" enhanced port 0 lid 4 lmc 0
[5][ext 5]	"H-0c42a10300112240"[2](c42a10300112241) 		# "node2 HCA-1" lid 10 4xEDR
[30]	"S-b8599f0300a1b2c0"[30]		# "Quantum Mellanox Technologies" lid 3 1xHDR

caguid=0xb8599f0300a1b2c8
Ca	1 "H-b8599f0300a1b2c8"		# "Mellanox Technologies Aggregation Node"
[1](b8599f0300a1b2c8) 	"S-b8599f0300a1b2c0"[41]		# lid 9 lmc 0 "Quantum Mellanox Technologies" lid 3 4xHDR

caguid=0xc42a10300112240
Ca	2 "H-0c42a10300112240"		# "node2 HCA-1"
[1](c42a10300112240) 	"S-b8599f0300a1b2c0"[2]		# lid 8 lmc 0 "Quantum Mellanox Technologies" lid 3 4xHDR
[2](c42a10300112241) 	"S-b8599f0300a1b2d0"[5][ext 5]		# lid 10 lmc 0 "Quantum Mellanox Technologies" lid 4 4xEDR

caguid=0xc42a10300112230
Ca	1 "H-0c42a10300112230"		# "node10 HCA-1"
[1](c42a10300112230) 	"S-b8599f0300a1b2c0"[1]		# lid 7 lmc 0 "Quantum Mellanox Technologies" lid 3 4xHDR
`;

test.each([
  ['as it is written', SITE],
  ['with a byte-order mark and CRLF', `\uFEFF${SITE.replaceAll('\n', '\r\n')}`],
  ['with spaces for tabs and no blank lines', SITE.replaceAll('\t', '  ').replaceAll('\n\n', '\n')],
])("reads a site's topology %s", (_, text) => {
  const subnet = read(text);
  expect(subnet.topology.nodes.map(({ name }) => name)).toEqual([
    'node10 HCA-1',
    'node2 HCA-1/1',
    'node2 HCA-1/2',
    'Quantum Mellanox Technologies 0xb8599f0300a1b2c0',
    'Quantum Mellanox Technologies 0xb8599f0300a1b2d0',
  ]);
  expect(traceRoute(subnet, 0, 2).map(({ rateScale }) => rateScale)).toEqual([1, 0.25, 0.5]);
});

test.each([
  ['Switch 8 "a"\nhello', /line 2: expected .* found "hello"/],
  ['[1] "a"[1]', /line 1: expected/],
  ['Switch 8 "a"\n[1] "b"[1]', /line 2: "b" is not defined/],
  ['Switch 8 "a"\n\n[9] "b"[1]', /line 3: .*no port 9/],
  ['Switch 99999999999 "a"', /line 1: no node can have/],
  ['Switch 8 "a"\nSwitch 8 "a"', /line 2: "a" is defined twice/],
  ['Switch 8 "a"\n[1] "b"[1]\n[1] "b"[1]\nHca 1 "b"\n[1] "a"[1]', /line 3: port 1 .* twice/],
  ['Switch 8 "a"\n[1] "b"[1]\nHca 1 "b"\n[1] "a"[2]', /line 2: .*does not lead back/],
  ['Hca 1 "a"\n[1] "b"[1]\nHca 1 "b"\n[1] "a"[1]', /line 2: .*cabled straight/],
  ['', /no host/],
  [netOf([1, 1], []), /no cables lead from "s0" to "s1"/],
])('refuses the topology %j', (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test('any connected cabling gets routes that arrive and cannot deadlock', () => {
  const cabling = fc.record({
    hostCounts: fc.array(fc.nat(2), { minLength: 1, maxLength: 9 }).map((counts) => [1, ...counts, 1]),
    parents: fc.array(fc.nat(), { minLength: 11, maxLength: 11 }),
    extras: fc.array(fc.tuple(fc.nat(), fc.nat()), { maxLength: 12 }),
  });
  const arrives = fc.property(cabling, fc.constantFrom(...ROUTINGS), ({ hostCounts, parents, extras }, routing) => {
    const tree = hostCounts.slice(1).map((_, index) => [index + 1, parents[index] % (index + 1)]);
    const more = extras.map((pair) => pair.map((end) => end % hostCounts.length)).filter(([a, b]) => a !== b);
    const subnet = read(netOf(hostCounts, [...tree, ...more]), { routing });
    expect([...everyRoute(subnet)].filter(({ destination, links }) => links.at(-1).to !== destination)).toEqual([]);
    expect(hasCreditLoop(subnet)).toBe(false);
    // Whatever candidate an adaptive switch takes, everything sent to the first host gets there.
    const { flows } = linkLoads(subnet, { pattern: 'all-to-one' });
    expect(flows[subnet.topology.nodes[0].ports[1].id ^ 1]).toBe(subnet.topology.hostCount - 1);
  });
  fc.assert(arrives, { seed: 1, numRuns: 200 });
});

test.each(['mlid', 'dmodk'])('%s shares traffic out over parallel cables, both up and down', (routing) => {
  const cables = [0, 1].flatMap((leaf) => [2, 2, 3, 3].map((spine) => [leaf, spine]));
  const subnet = read(netOf([8, 8, 0, 0], cables), { routing });
  expect(linkLoads(subnet, { pattern: 'all-to-all' }).busiestLinkFlows).toBe(16);
});

test('an export reads back to the same routes, with its tables or without', () => {
  const subnet = buildSubnet({ topology: 'fat-tree:4,3' });
  const files = exportSubnet(subnet);
  const tables = save('lfts.txt', files['lfts.txt']);
  expect(paths(read(files['fabric.net'], { tables }))).toEqual(paths(subnet));
  expect(paths(read(files['fabric.net']))).toEqual(paths(subnet));
});

function ring() {
  const files = exportSubnet(
    read(
      netOf(
        [1, 1, 1, 1],
        [
          [0, 1],
          [1, 2],
          [2, 3],
          [3, 0],
        ],
      ),
      { routing: 'dmodk' },
    ),
  );
  const onwards = [2, 3, 3, 3];
  const clockwise = onwards.map((port, s) => {
    const rows = [0, 1, 2, 3].map((host) => `0x000${host + 1} 00${host === s ? 1 : port} : (Channel Adapter)\n`);
    return `Unicast lids [0x0-0x8] of switch DR path slid 0; dlid 0; 0,1 guid 0x20000${s} (s${s}):
  Lid  Out   Destination\n       Port     Info\n${rows.join('')}4 valid lids dumped\n`;
  });
  return { net: files['fabric.net'], tables: clockwise.join('') };
}

test("a site's tables are obeyed, and their credit loop is found", () => {
  const { net, tables } = ring();
  const subnet = read(net, { tables: save('dump', tables) });
  expect(hops(subnet, 1, 0)).toEqual(['s1', 's2', 's3', 's0', 'h0-0']);
  expect(hasCreditLoop(subnet)).toBe(true);
});

test.each([
  ['0x0003 002', '0x0003 099', /line 6: switch "s0" has no port 99/],
  ['0x0003 002', 'three two', /line 6: expected/],
  ['guid 0x200001', 'guid 0x999', /line 9: .* no switch 0x999/],
  ['0x0003 002', '0x0003 255', /"h0-0" for "h2-0" \(LID 3\) are lost or loop at "s0"/],
  ['0x0003 001', '0x0003 003', /"h2-0" \(LID 3\) are lost or loop/],
])('refuses tables in which %j became %j', (before, after, message) => {
  const { net, tables } = ring();
  expect(() => read(net, { tables: save('dump', tables.replace(before, after)) })).toThrow(message);
});

test('a drawing has every cable, and keeps names as text', () => {
  const subnet = read(SITE.replaceAll('node10 HCA-1', '<script>&'));
  const svg = drawSubnet(subnet, { loads: linkLoads(subnet, { pattern: 'all-to-one' }) });
  expect(svg.match(/<path /g)).toHaveLength(4);
  expect(svg).toContain('&#60;script&#62;&#38;');
  expect(svg).not.toMatch(/<script|NaN/);
});
