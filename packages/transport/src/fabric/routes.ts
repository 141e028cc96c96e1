import type { Subnet } from './subnet.js';
import { hostLink, type Link } from './topology.js';

/** Follows the tables from a host until a packet for `lid` arrives somewhere, is dropped, or has clearly looped. */
export function traceLid(subnet: Subnet, source: number, lid: number): Link[] {
  const { topology } = subnet;
  const mostLinks = topology.nodes.length - topology.hostCount + 1;
  const links: Link[] = [];
  let link: Link | undefined = hostLink(topology, source);
  while (link && links.length < mostLinks) {
    links.push(link);
    const at: number = link.to;
    link = at < topology.hostCount ? undefined : topology.nodes[at].ports[subnet.forwardingTable(at)[lid]];
  }
  return links;
}

/** The links that the tables give from one host to another, for the first of its queues unless another is named. */
export function traceRoute(subnet: Subnet, source: number, destination: number, queue = 0): Link[] {
  return traceLid(subnet, source, subnet.destinationLid(source, destination, queue));
}
