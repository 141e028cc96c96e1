import { describe, expect, test } from 'vitest';
import { buildSubnet, hasCreditLoop, linkLoads, ROUTINGS, traceRoute } from '../../src/fabric/index.js';
import { traceLid } from '../../src/fabric/routes.js';

const range = (length) => [...Array(length).keys()];
const names = (subnet, links) => links.map(({ to }) => subnet.topology.nodes[to].name);

// Counted by enumerating Lin, Chung and Huang's rules. Pairs are the busiest link upwards and downwards.
const TREES = [
  { m: 4, n: 2, hosts: 8, switches: 6, lmc: 1, mlid: [1, 3], dmodk: [2, 6], allToAll: 6 },
  { m: 4, n: 3, hosts: 16, switches: 20, lmc: 2, mlid: [1, 7], dmodk: [4, 14], allToAll: 14 },
  { m: 8, n: 2, hosts: 32, switches: 12, lmc: 2, mlid: [1, 7], dmodk: [4, 28], allToAll: 28 },
  { m: 8, n: 3, hosts: 128, switches: 80, lmc: 4, mlid: [1, 31], dmodk: [16, 124], allToAll: 124 },
  { m: 16, n: 2, hosts: 128, switches: 24, lmc: 3, mlid: [1, 15], dmodk: [8, 120], allToAll: 120 },
];

describe.each(TREES)('the $m-port $n-tree', (tree) => {
  const { m, n, hosts } = tree;
  const build = (routing) => buildSubnet({ topology: `fat-tree:${m},${n}`, routing });
  /** How many levels a packet climbs: up to the first digit in which the hosts' labels differ. */
  const climb = (a, b) => range(n).find((up) => Math.floor(a / (m / 2) ** up) === Math.floor(b / (m / 2) ** up)) ?? n;
  const pairs = range(hosts).flatMap((a) => range(hosts).flatMap((b) => (a === b ? [] : [[a, b]])));
  const busiestUpAndDown = (routing, pattern) => {
    const { busiest, flows } = linkLoads(build(routing), { pattern });
    return [true, false].map((up) => flows[busiest.find(({ from, to }) => from < to === up).id]);
  };

  test('has its hosts, switches, cables and LMC', () => {
    const { topology, lmc } = build('mlid');
    expect([topology.hostCount, topology.nodes.length - hosts, lmc]).toEqual([hosts, tree.switches, tree.lmc]);
    expect(topology.links).toHaveLength(2 * n * hosts);
  });

  test.each(ROUTINGS)('%s takes a shortest path from every host to every LID, with no credit loop', (routing) => {
    const subnet = build(routing);
    const wrong = pairs.filter(([a, b]) =>
      range(2 ** subnet.lmc).some((offset) => {
        const links = traceLid(subnet, a, subnet.baseLid(b) + offset);
        return links.length !== 2 * climb(a, b) || links.at(-1).to !== b;
      }),
    );
    expect(wrong).toEqual([]);
    expect(hasCreditLoop(subnet)).toBe(false);
  });

  test.each(['mlid', 'dmodk'])('%s loads its links as counted', (routing) => {
    expect(busiestUpAndDown(routing, 'all-to-one')).toEqual(tree[routing]);
    expect(busiestUpAndDown(routing, 'all-to-all')).toEqual([tree.allToAll, tree.allToAll]);
    expect(busiestUpAndDown(routing, 'one-to-all')).toEqual(tree[routing === 'mlid' ? 'dmodk' : 'mlid'].toReversed());
  });

  test('mlid is d-mod-k mirrored', () => {
    const [mlid, dmodk] = [build('mlid'), build('dmodk')];
    const path = (subnet, a, b) => traceRoute(subnet, a, b).map(({ id }) => id >> 1);
    expect(pairs.filter(([a, b]) => `${path(mlid, a, b)}` !== `${path(dmodk, b, a).reverse()}`)).toEqual([]);
  });

  test('cycled queues take every path before any repeats', () => {
    const subnet = build('mlid');
    for (const b of range(hosts).filter((host) => host !== 3)) {
      const paths = (m / 2) ** (climb(3, b) - 1);
      expect(new Set(range(paths).map((queue) => `${names(subnet, traceRoute(subnet, 3, b, queue))}`)).size).toBe(
        paths,
      );
    }
  });

  test('adaptive routing may use every uplink, and spreads a gather over them all', () => {
    const subnet = build('adaptive');
    expect(subnet.candidatePorts(hosts, hosts - 1)).toEqual(range(m / 2).map((uplink) => m / 2 + 1 + uplink));
    expect(linkLoads(subnet, { pattern: 'all-to-one' }).busiestLinkFlows).toBe(tree.mlid[1]);
  });
});

test('four sources reach one host by four LIDs and four roots', () => {
  const subnet = buildSubnet({ topology: 'fat-tree:4,3' });
  expect(range(4).map((source) => subnet.destinationLid(source, 4))).toEqual([20, 21, 22, 23]);
  const roots = range(4).map((source) => names(subnet, traceRoute(subnet, source, 4))[2]);
  expect(roots).toEqual(['root0', 'root2', 'root1', 'root3']);
});

test('a tree whose paths are no power of two rounds its LMC up and stays balanced', () => {
  const subnet = buildSubnet({ topology: 'fat-tree:6,3' });
  expect(subnet.lmc).toBe(4);
  expect(linkLoads(subnet, { pattern: 'all-to-all' }).busiestLinkFlows).toBe(51);
});

test.each([
  [1, 'fat-tree:8,1', 0],
  [9, 'fat-tree:8,2', 2],
  [129, 'fat-tree:32,2', 4],
  [1025, 'fat-tree:64,2', 5],
  [2048, 'fat-tree:64,2', 4],
  [4097, 'fat-tree:32,3', 3],
])('the default for %i hosts is %s at LMC %i', (hosts, name, lmc) => {
  const subnet = buildSubnet({ hosts });
  expect([subnet.topology.hostCount, subnet.topology.name, subnet.lmc]).toEqual([hosts, name, lmc]);
  expect(subnet.baseLid(subnet.topology.nodes.length - 1)).toBeLessThanOrEqual(0xbfff);
  expect(traceRoute(subnet, 0, hosts - 1).at(-1).to).toBe(hosts - 1);
});

test('with fewer LIDs than paths, destinations share out the remaining uplinks', () => {
  const subnet = buildSubnet({ hosts: 2048 });
  const uplinks = range(32).flatMap((source) => [100, 101].map((to) => traceRoute(subnet, source, to)[1].fromPort));
  expect(new Set(uplinks).size).toBe(32);
});

test('oversubscription slows the uplinks of leaves and nothing else', () => {
  const subnet = buildSubnet({ topology: 'fat-tree:4,3', oversubscription: 4 });
  expect(traceRoute(subnet, 0, 15).map(({ rateScale }) => rateScale)).toEqual([1, 0.25, 1, 1, 0.25, 1]);
});

test('names are read as people type them', () => {
  expect(buildSubnet({ topology: ' Fat-Tree: 4, 2', routing: 'DModK' }).topology.name).toBe('fat-tree:4,2');
  expect(buildSubnet({ topology: 'Switch', hosts: 300 }).topology.nodes).toHaveLength(301);
});

test('a tree with too many paths for its LIDs still routes with one LID a host', () => {
  expect(buildSubnet({ topology: 'fat-tree:16,3', routing: 'dmodk' }).lmc).toBe(0);
  expect(buildSubnet({ topology: 'fat-tree:36,2' }).lmc).toBe(5);
});

test.each([
  [{ topology: 'fat-tree:16,3' }, /needs 65919 LIDs.*49151.*dmodk/],
  [{ topology: 'fat-tree:64,2' }, /needs 65663 LIDs/],
  [{ topology: 'fat-tree:32,3' }, /needs LMC 8.*at most 7/],
  [{ topology: 'fat-tree:254,1000000', routing: 'dmodk' }, /49151/],
  [{ topology: 'fat-tree:5,2' }, /even number of ports/],
  [{ topology: 'fat-tree:4,0' }, /at least one level/],
  [{ topology: 'fat-tree:8' }, /ports and levels/],
  [{ topology: 'fat-tree:4,2', hosts: 9 }, /has 8 hosts, but 9/],
  [{ topology: 'swich' }, /cannot read swich.*fat-tree:M,N, switch/],
  [{ hosts: 1e9 }, /at most 27648 hosts/],
  [{ hosts: 1e9, topology: 'switch' }, /49151/],
  [{ routing: 'ecmp' }, /mlid, dmodk, adaptive/],
  [{ oversubscription: 0.5 }, /1 \(none\) or more/],
  [{ tables: 'lfts.txt' }, /need a topology file/],
])('refuses %j with the reason', (options, message) => {
  expect(() => buildSubnet(options)).toThrow(
    expect.objectContaining({ badInput: true, message: expect.stringMatching(message) }),
  );
});
