import { makePattern, type PatternOptions } from './patterns.js';
import type { Subnet } from './subnet.js';
import { hostLink, joinsSwitches, type Link } from './topology.js';

export interface LinkLoads {
  /** Flows on each of the topology's links. A flow that has several paths counts in equal parts on each. */
  readonly flows: Float64Array;
  /** The links between switches that carry any, busiest first. */
  readonly busiest: readonly Link[];
  /** Flows on the first of those, or 0. */
  readonly busiestLinkFlows: number;
}

/** Counts the flows that a traffic pattern puts on each link. It follows the tables, and simulates nothing. */
export function linkLoads(subnet: Subnet, options: PatternOptions): LinkLoads {
  const { topology } = subnet;
  const { hosts = topology.hostCount, queues = 1 } = options;
  const pattern = makePattern(topology, options);
  const sums = new Float64Array(topology.links.length);
  for (let destination = 0; destination < hosts; destination++) {
    // Flows for one LID that meet at a switch go on as one.
    const byLid = new Map<number, Map<number, number>>();
    for (let source = 0; source < hosts; source++) {
      const weight = pattern.flows(source, destination);
      if (weight === 0) continue;
      const first = hostLink(topology, source);
      sums[first.id] += weight;
      for (let queue = 0; queue < queues; queue++) {
        const lid = subnet.destinationLid(source, destination, queue);
        byLid.set(lid, add(byLid.get(lid) ?? new Map(), first.to, weight / queues));
      }
    }
    for (const [lid, entering] of byLid) carry(subnet, destination, lid, entering, sums);
  }
  // Thirds and the like add up to whole flows only nearly.
  const flows = sums.map((sum) => Math.round(sum * 1e6) / 1e6);
  const busiest = topology.links
    .filter((link) => joinsSwitches(topology, link) && flows[link.id] > 0)
    .sort((a, b) => flows[b.id] - flows[a.id]);
  return { flows, busiest, busiestLinkFlows: busiest.length > 0 ? flows[busiest[0].id] : 0 };
}

function add(weights: Map<number, number>, node: number, weight: number): Map<number, number> {
  return weights.set(node, (weights.get(node) ?? 0) + weight);
}

/** Moves the flows that are at some switches on to their destination, a hop at a time. */
function carry(
  subnet: Subnet,
  destination: number,
  lid: number,
  atSwitches: Map<number, number>,
  sums: Float64Array,
): void {
  const next = new Map<number, number>();
  for (const [at, weight] of atSwitches) {
    const ports = subnet.adaptive ? subnet.candidatePorts(at, destination) : [subnet.forwardingTable(at)[lid]];
    for (const port of ports) {
      const link = subnet.topology.nodes[at].ports[port] as Link;
      sums[link.id] += weight / ports.length;
      if (link.to !== destination) add(next, link.to, weight / ports.length);
    }
  }
  if (next.size > 0) carry(subnet, destination, lid, next, sums);
}
