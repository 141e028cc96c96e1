import type { Topology } from './topology.js';

/** In a forwarding table: no route to this LID. */
export const NO_ROUTE = 0xffff;

/** A topology as a subnet manager leaves it: addressed and routed. Nodes are named by their ids in the topology. */
export interface Subnet {
  readonly topology: Topology;
  /** The routing scheme's name, or `opensm` for imported tables. */
  readonly routing: string;
  /** Each host answers to 2^lmc consecutive LIDs. */
  readonly lmc: number;
  /** Whether switches choose among `candidatePorts` packet by packet, rather than follow their tables. */
  readonly adaptive: boolean;
  /** A node's first LID. */
  baseLid(node: number): number;
  /**
   * The LID by which one host addresses another, which fixes the path. Successive values of `queue` (0, 1, 2...) take
   * different paths, for as many as the pair has.
   */
  destinationLid(source: number, destination: number, queue?: number): number;
  /** A switch's output port for every host LID, or NO_ROUTE. Built on first use and shared: do not write to it. */
  forwardingTable(switchId: number): Uint16Array;
  /**
   * Every port by which a switch may forward towards a host, on equally short paths that cannot deadlock. Without
   * adaptive routing, `forwardingTable` has the one to use.
   */
  candidatePorts(switchId: number, destination: number): readonly number[];
}

export interface SubnetOptions {
  /** The hosts needed. It sizes `switch` and the default topology, and any other must have as many. Default 2. */
  readonly hosts?: number;
  /** `fat-tree:M,N`, `switch` or the path of `ibnetdiscover` output. Default: the smallest fat-tree that fits. */
  readonly topology?: string;
  /** `mlid` (the default), `dmodk` or `adaptive`. */
  readonly routing?: string;
  /** The path of OpenSM's `opensm-lfts.dump` or of `dump_fts` output, to use in place of `routing`. */
  readonly tables?: string;
  /** Slows every leaf switch's uplinks by this factor. Default 1. */
  readonly oversubscription?: number;
}
