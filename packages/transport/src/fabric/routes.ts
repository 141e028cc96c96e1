import { checkInteger } from '../verbs/checks.js';
import type { Subnet } from './subnet.js';
import { hostLink, type Link } from './topology.js';

/** Follows the tables from a host until a packet for `lid` arrives somewhere, is dropped, or has clearly looped. */
export function traceLid(subnet: Subnet, source: number, lid: number): Link[] {
  const { topology } = subnet;
  const maxLinks = topology.nodes.length - topology.hostCount + 1;
  const links: Link[] = [];
  let link: Link | undefined = hostLink(topology, source);
  while (link && links.length < maxLinks) {
    links.push(link);
    const at: number = link.to;
    link = at < topology.hostCount ? undefined : topology.nodes[at].ports[subnet.forwardingTable(at)[lid]];
  }
  return links;
}

/** The links that the tables give from one host to another, for the first of its queues unless another is named. */
export function traceRoute(subnet: Subnet, source: number, destination: number, queue = 0): Link[] {
  checkInteger('source', source, 0, subnet.topology.hostCount - 1);
  checkInteger('destination', destination, 0, subnet.topology.hostCount - 1);
  checkInteger('queue', queue, 0, Number.MAX_SAFE_INTEGER);
  return traceLid(subnet, source, subnet.destinationLid(source, destination, queue));
}

/** The route to every host LID from one host of each leaf, which is every way that the tables can send a packet. */
export function* everyRoute(subnet: Subnet): Generator<{ destination: number; lid: number; links: Link[] }> {
  const { topology, lmc } = subnet;
  const hosts = topology.nodes.slice(0, topology.hostCount).map(({ id }) => id);
  for (const source of new Map(hosts.map((host) => [hostLink(topology, host).to, host])).values()) {
    for (const destination of hosts) {
      const base = subnet.baseLid(destination);
      for (let lid = base; lid < base + 2 ** lmc; lid++)
        yield { destination, lid, links: traceLid(subnet, source, lid) };
    }
  }
}
