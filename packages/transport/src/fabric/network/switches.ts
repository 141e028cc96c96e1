import type { Subnet } from '../subnet.js';
import { NONE } from './columns.js';
import type { Lanes } from './lanes.js';
import type { Random } from './random.js';

/** Chooses the link by which a packet leaves a switch, or NONE if it has no way on. */
export class Switches {
  /** By node id. A table is fetched when its switch first sees a packet. */
  private readonly tables: (Uint16Array | undefined)[];
  /** The link id at each physical port of each node: a node's row starts at `node * rowLength`. */
  private readonly links: Int32Array;
  private readonly rowLength: number;

  constructor(
    private readonly subnet: Subnet,
    private readonly lanes: Lanes,
    /** By link id: how many faults have it cut. */
    private readonly cuts: Uint16Array,
    private readonly random: Random,
  ) {
    const { nodes, links } = subnet.topology;
    this.tables = nodes.map(() => undefined);
    this.rowLength = nodes.reduce((most, { ports }) => Math.max(most, ports.length), 0);
    this.links = new Int32Array(nodes.length * this.rowLength).fill(NONE);
    for (const { id, from, fromPort } of links) this.links[from * this.rowLength + fromPort] = id;
  }

  byTable(node: number, destinationLid: number): number {
    this.tables[node] ??= this.subnet.forwardingTable(node);
    const port = this.tables[node][destinationLid];
    return port < this.rowLength ? this.links[node * this.rowLength + port] : NONE;
  }

  /** The search starts at a random candidate, so that ties do not all fall on one port. */
  byLoad(node: number, destination: number, virtualLane: number): number {
    const candidates = this.subnet.candidatePorts(node, destination);
    const start = candidates.length > 1 ? Math.floor(this.random() * candidates.length) : 0;
    let best = NONE;
    let least = Infinity;
    for (let tried = 0; tried < candidates.length; tried++) {
      const link = this.links[node * this.rowLength + candidates[(start + tried) % candidates.length]];
      const backlog = this.lanes.backlog(this.lanes.of(link, virtualLane));
      if (backlog < least && this.cuts[link] === 0) {
        best = link;
        least = backlog;
      }
    }
    return best;
  }
}
