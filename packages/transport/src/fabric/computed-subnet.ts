import { assignLids, type LidPlan, tableLength } from './lids.js';
import { type RoutingName, type RoutingScheme, SCHEMES } from './schemes.js';
import { NO_ROUTE, type Subnet } from './subnet.js';
import { hostLink, type Topology } from './topology.js';
import { leavesOf, UpDownRoutes } from './up-down.js';

/** A subnet routed by one of our schemes. Tables are filled as switches ask for them, so a large one builds quickly. */
export class ComputedSubnet implements Subnet {
  readonly lmc: number;
  readonly adaptive: boolean;
  private readonly scheme: RoutingScheme;
  private readonly routes: UpDownRoutes;
  private readonly lids: LidPlan;
  /** How many of a host's LIDs take different paths. The rest of its block repeats them. */
  private readonly paths: number;
  private readonly leafNumbers: Int32Array;
  private readonly tables: Uint16Array[] = [];
  /** By switch, and then by the destination's leaf. */
  private readonly candidates: number[][][] = [];
  private readonly pathCounts: number[][] = [];

  /** With `maxPaths`, a topology that has more paths than that uses fewer LIDs, where it would have been refused. */
  constructor(
    readonly topology: Topology,
    readonly routing: RoutingName,
    maxPaths = Number.POSITIVE_INFINITY,
  ) {
    const leaves = leavesOf(topology);
    const numbers = new Map(leaves.map((leaf, number) => [leaf, number]));
    this.leafNumbers = new Int32Array(topology.hostCount).map((_, host) => numbers.get(this.leafOf(host)) as number);
    this.scheme = SCHEMES[routing];
    this.routes = UpDownRoutes.of(topology);
    const pathsOffered = Math.max(...leaves.map((leaf) => this.routes.pathCount(leaf, leaves[0])));
    this.paths = this.scheme.multipleLids ? Math.min(pathsOffered, maxPaths) : 1;
    this.lids = assignLids(topology, this.paths);
    this.lmc = this.lids.lmc;
    this.adaptive = this.scheme.adaptive;
  }

  baseLid(node: number): number {
    return this.lids.baseLids[node];
  }

  destinationLid(source: number, destination: number, queue = 0): number {
    if (this.paths === 1) return this.baseLid(destination);
    return this.baseLid(destination) + ((source + queue) % this.pathsBetween(source, destination));
  }

  forwardingTable(switchId: number): Uint16Array {
    this.tables[switchId] ??= this.fillTable(switchId);
    return this.tables[switchId];
  }

  candidatePorts(switchId: number, destination: number): readonly number[] {
    const { to: leaf, toPort } = hostLink(this.topology, destination);
    if (leaf === switchId) return [toPort];
    this.candidates[switchId] ??= [];
    const byLeaf = this.candidates[switchId];
    const number = this.leafNumbers[destination];
    byLeaf[number] ??= this.routes.linksTowards(switchId, leaf).map((link) => link.fromPort);
    return byLeaf[number];
  }

  private leafOf(host: number): number {
    return hostLink(this.topology, host).to;
  }

  private pathsBetween(source: number, destination: number): number {
    this.pathCounts[this.leafNumbers[source]] ??= [];
    const byLeaf = this.pathCounts[this.leafNumbers[source]];
    const number = this.leafNumbers[destination];
    byLeaf[number] ??= Math.min(this.paths, this.routes.pathCount(this.leafOf(source), this.leafOf(destination)));
    return byLeaf[number];
  }

  private fillTable(switchId: number): Uint16Array {
    const table = new Uint16Array(tableLength(this.lids)).fill(NO_ROUTE);
    const entry = { destination: 0, offset: 0, paths: this.paths, choices: 0, stride: this.routes.stride(switchId) };
    for (; entry.destination < this.topology.hostCount; entry.destination++) {
      const ports = this.candidatePorts(switchId, entry.destination);
      const base = this.baseLid(entry.destination);
      entry.choices = ports.length;
      for (let lid = 0; ports.length > 0 && lid < 1 << this.lmc; lid++) {
        entry.offset = lid % entry.paths;
        table[base + lid] = ports[ports.length === 1 ? 0 : this.scheme.choose(entry)];
      }
    }
    return table;
  }
}
