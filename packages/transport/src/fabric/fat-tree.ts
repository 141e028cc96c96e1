import { TransportError } from '../errors.js';
import { MAX_UNICAST_LID } from './lids.js';
import { type Cable, type NodeIdentity, type Topology, wireTopology } from './topology.js';

export const MAX_SWITCH_PORTS = 254;

/** The default topologies as [ports, levels], smallest first. */
const DEFAULT_TREES = [
  [8, 1],
  [8, 2],
  [16, 2],
  [32, 2],
  [64, 2],
  [32, 3],
  [48, 3],
] as const;

const hostsOfTree = (ports: number, levels: number): number => 2 * (ports / 2) ** levels;
const switchesOfTree = (ports: number, levels: number): number => (2 * levels - 1) * (ports / 2) ** (levels - 1);

/** An adapter's port GUID is its node GUID plus one, so hosts take every other value. */
export const hostGuid = (index: number): bigint => 0x100001n + 2n * BigInt(index);
export const switchGuid = (index: number): bigint => 0x200000n + BigInt(index);

/** The m-port n-tree of Lin, Chung and Huang, whole. */
export function fatTree(ports: number, levels: number): Topology {
  const name = `fat-tree:${ports},${levels}`;
  if (ports % 2 !== 0 || ports < 4 || ports > MAX_SWITCH_PORTS || levels < 1) {
    throw new TransportError(
      'invalid-option',
      `topology ${name} needs an even number of ports from 4 to ${MAX_SWITCH_PORTS} and at least one level, ` +
        'such as fat-tree:8,3',
    );
  }
  if (hostsOfTree(ports, levels) + switchesOfTree(ports, levels) > MAX_UNICAST_LID) {
    throw new TransportError(
      'too-large',
      `topology ${name} has more hosts and switches than a subnet's ${MAX_UNICAST_LID} unicast LIDs; ` +
        'choose fewer ports or levels',
    );
  }
  return buildTree(name, ports, levels, hostsOfTree(ports, levels));
}

/** The smallest default tree that holds `hosts`, without the hosts and switches that it has to spare. */
export function fittedFatTree(hosts: number): Topology {
  const fitting = DEFAULT_TREES.find(([ports, levels]) => hostsOfTree(ports, levels) >= hosts);
  if (!fitting) {
    const most = Math.max(...DEFAULT_TREES.map(([ports, levels]) => hostsOfTree(ports, levels)));
    throw new TransportError('too-large', `the default topology holds at most ${most} hosts, not ${hosts}`);
  }
  const [ports, levels] = fitting;
  return buildTree(`fat-tree:${ports},${levels}`, ports, levels, hosts);
}

/** One crossbar with a port for every host, however many that is. */
export function singleSwitch(hosts: number): Topology {
  if (hosts >= MAX_UNICAST_LID) {
    throw new TransportError(
      'too-large',
      `${hosts} hosts and a switch exceed a subnet's ${MAX_UNICAST_LID} unicast LIDs`,
    );
  }
  return buildTree('switch', hosts, 1, hosts);
}

/**
 * Builds from the first `hostCount` hosts upwards. Level 0 is the roots. A switch's label is its digits read as one
 * number in base ports/2, where only the leading digit may be larger.
 */
function buildTree(name: string, ports: number, levels: number, hostCount: number): Topology {
  const half = ports / 2;
  const nodes: NodeIdentity[] = Array.from({ length: hostCount }, (_, host) => ({
    name: `host${host}`,
    guid: hostGuid(host),
    portCount: 1,
  }));
  const cables: Cable[] = [];
  const switchIds = Array.from({ length: levels }, () => new Map<number, number>());

  const cableUp = (from: number, fromPort: number, level: number, label: number, toPort: number): void => {
    let to = switchIds[level].get(label);
    if (to === undefined) {
      to = nodes.length;
      nodes.push({ name: switchName(level, levels, label), guid: switchGuid(to - hostCount), portCount: ports });
      switchIds[level].set(label, to);
    }
    cables.push({ from, fromPort, to, toPort, rateScale: 1 });
  };

  const hostsPerLeaf = levels === 1 ? ports : half;
  for (let host = 0; host < hostCount; host++) {
    cableUp(host, 1, levels - 1, Math.floor(host / hostsPerLeaf), 1 + (host % hostsPerLeaf));
  }
  for (let level = levels - 1; level > 0; level--) {
    // A parent's label drops the digit that tells its children apart, and appends the number of the uplink.
    const weight = half ** (levels - 1 - level);
    const radix = level === 1 ? ports : half;
    for (const [label, id] of switchIds[level]) {
      const dropped = Math.floor(label / weight) % radix;
      const kept = Math.floor(label / (weight * radix)) * weight + (label % weight);
      for (let uplink = 0; uplink < half; uplink++) {
        cableUp(id, 1 + half + uplink, level - 1, kept * half + uplink, 1 + dropped);
      }
    }
  }
  return wireTopology(name, hostCount, nodes, cables);
}

function switchName(level: number, levels: number, label: number): string {
  if (level === levels - 1) return `leaf${label}`;
  return level === 0 ? `root${label}` : `level${level}-${label}`;
}
