import { TransportError } from '../../errors.js';
import { MAX_SWITCH_PORTS } from '../fat-tree.js';
import { NO_ROUTE, type Subnet } from '../subnet.js';
import { type FabricNode, hostLink, type Link, linksToSwitches, switchesOf } from '../topology.js';
import { hopsFrom } from '../up-down.js';

/** The text of each file, by its name. */
export interface SubnetFiles {
  /** The topology, for ibsim and for `SubnetOptions.topology`. */
  readonly 'fabric.net': string;
  /** For OpenSM's cache folder, where it pins the LIDs. */
  readonly guid2lid: string;
  /** The forwarding tables, for `opensm -R file -U` and for `SubnetOptions.tables`. */
  readonly 'lfts.txt': string;
}

const hex = (value: number | bigint, digits: number): string => `0x${value.toString(16).padStart(digits, '0')}`;

/** These formats have no escapes. */
const plain = (name: string): string => name.replace(/["'#\p{Cc}]/gu, '_');

export function exportSubnet(subnet: Subnet): SubnetFiles {
  const { nodes } = subnet.topology;
  const oversized = nodes.find(({ ports }) => ports.length - 1 > MAX_SWITCH_PORTS);
  if (oversized) {
    throw new TransportError(
      'too-large',
      `a real switch has at most ${MAX_SWITCH_PORTS} ports, not ${oversized.ports.length - 1}; export a fat-tree`,
    );
  }
  return {
    'fabric.net': nodes.map((node) => netRecord(subnet, node)).join('\n'),
    guid2lid: nodes.map((node) => lidRecord(subnet, node)).join(''),
    'lfts.txt': tableRecords(subnet).join(''),
  };
}

function netRecord(subnet: Subnet, { id, name, guid, ports }: FabricNode): string {
  const { topology, lmc } = subnet;
  const cable = (link: Link): string => `[${link.fromPort}]\t"${plain(topology.nodes[link.to].name)}"[${link.toPort}]`;
  const lines =
    id < topology.hostCount
      ? [
          `caguid=${hex(guid - 1n, 1)}`,
          `Hca\t1 "${plain(name)}"`,
          `${cable(hostLink(topology, id))}\t# lid ${subnet.baseLid(id)} lmc ${lmc}`,
        ]
      : [
          `switchguid=${hex(guid, 1)}`,
          `Switch\t${ports.length - 1} "${plain(name)}"\t# "${plain(name)}" base port 0 lid ${subnet.baseLid(id)} lmc 0`,
          ...ports.flatMap((link) => (link ? [cable(link)] : [])),
        ];
  return `${lines.join('\n')}\n`;
}

function lidsOf(subnet: Subnet, node: number): number[] {
  const length = node < subnet.topology.hostCount ? 2 ** subnet.lmc : 1;
  return Array.from({ length }, (_, offset) => subnet.baseLid(node) + offset);
}

/** OpenSM ignores the file unless a blank line follows each record. */
function lidRecord(subnet: Subnet, { id, guid }: FabricNode): string {
  const lids = lidsOf(subnet, id);
  return `${hex(guid, 16)} ${hex(lids[0], 4)} ${hex(lids[lids.length - 1], 4)}\n\n`;
}

/**
 * Data needs only the routes between hosts, but management packets go between any host and any switch. Those take a
 * shortest path until they reach their switch, or one whose table knows their host.
 */
function tableRecords(subnet: Subnet): string[] {
  const { topology } = subnet;
  const switches = switchesOf(topology);
  const hopsTo = new Map(switches.map(({ id }) => [id, hopsFrom(topology, [id])]));
  const addresses = topology.nodes
    .flatMap(({ id }) => lidsOf(subnet, id).map((lid) => ({ lid, text: hex(lid, 4), node: id })))
    .sort((a, b) => a.lid - b.lid);
  const highestLid = addresses[addresses.length - 1].lid;
  return switches.map(({ id, name, guid }) => {
    const table = subnet.forwardingTable(id);
    const links = linksToSwitches(topology, id);
    const shortestWayTo = (node: number): number | undefined => {
      const hops = hopsTo.get(node < topology.hostCount ? hostLink(topology, node).to : node) as number[];
      return node === id ? 0 : links.find(({ to }) => hops[to] < hops[id])?.fromPort;
    };
    const rows = addresses.map(({ lid, text, node }) => {
      const port = table[lid] === NO_ROUTE ? shortestWayTo(node) : table[lid];
      return port === undefined ? '' : `${text} ${String(port).padStart(3, '0')}\n`;
    });
    const owner = `Lid ${subnet.baseLid(id)} guid ${hex(guid, 16)} ('${plain(name)}')`;
    return `Unicast lids [0-${highestLid}] of switch ${owner}:\n${rows.join('')}`;
  });
}
