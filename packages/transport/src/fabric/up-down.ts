import { TransportError } from '../errors.js';
import { hostLink, type Link, linksToSwitches, switchesOf, type Topology } from './topology.js';

const UNREACHED = 0xffff;

/** For every switch, counted from the first: hops to one leaf, and whether they all lead down. */
interface Distances {
  readonly hops: Uint16Array;
  readonly descends: Uint8Array;
}

/** The switches that have hosts, in the order of their first host. */
export function leavesOf(topology: Topology): number[] {
  return [...new Set(Array.from({ length: topology.hostCount }, (_, host) => hostLink(topology, host).to))];
}

/** Each node's hops from the nearest of `sources`, through switches only; Infinity if there is no way. */
export function hopsFrom(topology: Topology, sources: readonly number[]): number[] {
  const hops = topology.nodes.map(() => Number.POSITIVE_INFINITY);
  const queue = [...sources];
  for (const source of sources) hops[source] = 0;
  for (const node of queue) {
    for (const { to } of linksToSwitches(topology, node)) {
      if (Number.isFinite(hops[to])) continue;
      hops[to] = hops[node] + 1;
      queue.push(to);
    }
  }
  return hops;
}

/**
 * Up/down routes. The switches are put in order of height, and a packet that has begun to descend never climbs again,
 * so no cycle of full buffers can form, whatever the cabling. On a fat-tree these are exactly the shortest paths.
 */
export class UpDownRoutes {
  private readonly topology: Topology;
  private readonly highestFirst: readonly number[];
  private readonly up: Link[][] = [];
  private readonly down: Link[][] = [];
  private readonly toLeaf = new Map<number, Distances>();
  private readonly strides: number[];

  /** Prefers the fabric's own tiers. Where they leave some pair without a route, hangs it all from one switch. */
  static of(topology: Topology): UpDownRoutes {
    const leaves = leavesOf(topology);
    const fromFirstLeaf = hopsFrom(topology, [leaves[0]]);
    const cutOff = leaves.find((leaf) => !Number.isFinite(fromFirstLeaf[leaf]));
    if (cutOff !== undefined) {
      const [first, other] = [leaves[0], cutOff].map((leaf) => topology.nodes[leaf].name);
      throw new TransportError(
        'no-route',
        `${topology.name}: no cables lead from "${first}" to "${other}"; use one subnet`,
      );
    }
    const tiered = new UpDownRoutes(topology, hopsFrom(topology, leaves));
    if (leaves.every((to) => leaves.every((from) => tiered.reaches(from, to)))) return tiered;
    const belowRoot = hopsFrom(topology, [tiered.highestFirst[0]]).map((hops) => -hops);
    return new UpDownRoutes(topology, belowRoot);
  }

  private constructor(topology: Topology, tiers: readonly number[]) {
    this.topology = topology;
    const switches = switchesOf(topology).filter(({ id }) => Number.isFinite(tiers[id]));
    const links = topology.nodes.map(({ id }) => linksToSwitches(topology, id));
    // Within a tier the better-connected switch is the higher: a spine with a storage host on it is still a spine.
    this.highestFirst = switches
      .map(({ id }) => id)
      .sort((a, b) => tiers[b] - tiers[a] || links[b].length - links[a].length || a - b);
    const depths = new Map(this.highestFirst.map((id, depth) => [id, depth]));
    for (const { id } of switchesOf(topology)) {
      const climbs = ({ to }: Link): boolean => (depths.get(to) ?? 0) < (depths.get(id) ?? 0);
      this.up[id] = links[id].filter(climbs);
      this.down[id] = links[id].filter((link) => !climbs(link));
    }
    this.strides = topology.nodes.map(() => 1);
    for (const id of this.highestFirst.toReversed()) {
      for (const { to } of this.up[id].filter(({ to }) => tiers[to] > tiers[id])) {
        this.strides[to] = Math.max(this.strides[to], this.strides[id] * this.up[id].length);
      }
    }
  }

  /** The links by which a switch comes one legal hop closer to a leaf, in port order. */
  linksTowards(switchId: number, leaf: number): Link[] {
    const { hops, descends } = this.distances(leaf);
    const first = this.topology.hostCount;
    const isCloser = ({ to }: Link): boolean => hops[to - first] === hops[switchId - first] - 1;
    return descends[switchId - first]
      ? this.down[switchId].filter((link) => descends[link.to - first] && isCloser(link))
      : this.up[switchId].filter(isCloser);
  }

  /** The product of the choices on the way from one leaf to another: on a regular tree, the number of paths. */
  pathCount(from: number, to: number): number {
    const links = this.linksTowards(from, to);
    return links.length === 0 ? 1 : links.length * this.pathCount(links[0].to, to);
  }

  /** How many ways a climbing packet has already chosen between when it reaches this switch. */
  stride(switchId: number): number {
    return this.strides[switchId];
  }

  private reaches(switchId: number, leaf: number): boolean {
    return this.distances(leaf).hops[switchId - this.topology.hostCount] !== UNREACHED;
  }

  private distances(leaf: number): Distances {
    const known = this.toLeaf.get(leaf);
    if (known) return known;
    const first = this.topology.hostCount;
    const hops = new Uint16Array(this.topology.nodes.length - first).fill(UNREACHED);
    const descends = new Uint8Array(hops.length);
    hops[leaf - first] = 0;
    descends[leaf - first] = 1;
    const ancestors = [leaf];
    for (const id of ancestors) {
      for (const { to } of this.up[id]) {
        if (descends[to - first]) continue;
        descends[to - first] = 1;
        hops[to - first] = hops[id - first] + 1;
        ancestors.push(to);
      }
    }
    // A table cannot tell where a packet came from, so a switch that can descend must. Only the others climb.
    for (const id of this.highestFirst) {
      if (descends[id - first]) continue;
      for (const { to } of this.up[id]) hops[id - first] = Math.min(hops[id - first], hops[to - first] + 1);
    }
    this.toLeaf.set(leaf, { hops, descends });
    return { hops, descends };
  }
}
