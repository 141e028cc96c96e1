/** One direction of a cable. The other direction is `links[id ^ 1]`. */
export interface Link {
  readonly id: number;
  /** Node ids, with physical port numbers, which count from 1. */
  readonly from: number;
  readonly fromPort: number;
  readonly to: number;
  readonly toPort: number;
  /** Data rate as a fraction of a host link's: below 1 on oversubscribed or degraded cables. */
  readonly rateScale: number;
}

/** A switch, or a host: one adapter port, cabled by its port 1. */
export interface FabricNode {
  readonly id: number;
  readonly name: string;
  /** The GUID of a switch, or of a host's port. */
  readonly guid: bigint;
  /** The link that leaves by each physical port. Port 0 and uncabled ports have none. */
  readonly ports: readonly (Link | undefined)[];
}

/** A computer, which may have several adapter ports. */
export interface Machine {
  readonly name: string;
  /** Its ports' node ids, in order. */
  readonly hosts: readonly number[];
}

/** Hosts, switches and cables. Nodes below `hostCount` are the hosts; the rest are switches. */
export interface Topology {
  readonly name: string;
  readonly hostCount: number;
  readonly nodes: readonly FabricNode[];
  readonly links: readonly Link[];
  /** Only a topology file puts several hosts on one machine. */
  readonly machines: readonly Machine[];
  /** The generation of a topology file's commonest host link, such as `NDR`, if the file gives speeds. */
  readonly link?: string;
}

/** A node before it is cabled. */
export type NodeIdentity = Pick<FabricNode, 'name' | 'guid'> & { readonly portCount: number };

/** A cable, as one of its two directions. */
export type Cable = Omit<Link, 'id'>;

/** Joins nodes, hosts first, with cables. */
export function wireTopology(
  name: string,
  hostCount: number,
  identities: readonly NodeIdentity[],
  cables: readonly Cable[],
): Topology {
  const nodes = identities.map(({ name, guid, portCount }, id) => ({
    id,
    name,
    guid,
    ports: new Array<Link | undefined>(portCount + 1).fill(undefined),
  }));
  const links = cables.flatMap(({ from, fromPort, to, toPort, rateScale }, index) => [
    { id: 2 * index, from, fromPort, to, toPort, rateScale },
    { id: 2 * index + 1, from: to, fromPort: toPort, to: from, toPort: fromPort, rateScale },
  ]);
  for (const link of links) nodes[link.from].ports[link.fromPort] = link;
  const machines = nodes.slice(0, hostCount).map(({ id, name }) => ({ name, hosts: [id] }));
  return { name, hostCount, nodes, links, machines };
}

export function switchesOf(topology: Topology): readonly FabricNode[] {
  return topology.nodes.slice(topology.hostCount);
}

/** The link from a host to its leaf switch. */
export function hostLink(topology: Topology, host: number): Link {
  return topology.nodes[host].ports[1] as Link;
}

export function joinsSwitches(topology: Topology, link: Link): boolean {
  return link.from >= topology.hostCount && link.to >= topology.hostCount;
}

/** The links from a node to switches, in port order. */
export function linksToSwitches(topology: Topology, node: number): Link[] {
  return topology.nodes[node].ports.filter((link): link is Link => link !== undefined && link.to >= topology.hostCount);
}

/** A link as people look for it in a machine room: `leaf3[5] -> spine1[4]`. */
export function linkName({ nodes }: Topology, link: Link): string {
  return `${nodes[link.from].name}[${link.fromPort}] -> ${nodes[link.to].name}[${link.toPort}]`;
}
