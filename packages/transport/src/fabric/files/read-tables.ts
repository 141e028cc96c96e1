import { TransportError } from '../../errors.js';
import { type LidPlan, tableLength } from '../lids.js';
import { everyRoute } from '../routes.js';
import { NO_ROUTE, type Subnet } from '../subnet.js';
import { switchesOf, type Topology } from '../topology.js';
import { readLines, unexpected } from './lines.js';

const HEADER = /^Unicast lids \[.*?\] of switch .*?\bguid (0x[0-9a-f]+)/i;
const ENTRY = /^(0x[0-9a-f]+)\s+(\d+)\s*(?:[#:].*)?$/i;
const UNUSED = /^(?:\d+ (?:valid )?lids dumped|Lid\s+Out\s+Destination|Port\s+Info|0x[0-9a-f]+\s+UNREACHABLE)/i;
/** What a switch holds for a LID that it cannot reach. */
const DROP_PORT = 255;

/** A subnet routed as the site's manager routed it: by `opensm-lfts.dump`, or the output of `dump_fts`. */
export function readTables(path: string, topology: Topology, lids: LidPlan): Subnet {
  const tables = parseTables(path, topology, lids);
  const { lmc, baseLids } = lids;
  const blockOf = (host: number): [number, number] => [baseLids[host], baseLids[host] + 2 ** lmc];
  const subnet: Subnet = {
    topology,
    routing: 'opensm',
    lmc,
    adaptive: false,
    baseLid: (node) => baseLids[node],
    destinationLid: (source, destination, queue = 0) => baseLids[destination] + ((source + queue) % 2 ** lmc),
    forwardingTable: (switchId) => tables[switchId - topology.hostCount],
    candidatePorts: (switchId, destination) =>
      [...new Set(subnet.forwardingTable(switchId).subarray(...blockOf(destination)))].filter(
        (port) => port !== NO_ROUTE,
      ),
  };
  checkDelivery(path, subnet);
  return subnet;
}

function parseTables(path: string, topology: Topology, lids: LidPlan): Uint16Array[] {
  const switches = switchesOf(topology);
  const numbers = new Map(switches.map(({ guid }, number) => [guid, number]));
  const length = tableLength(lids);
  const tables = switches.map(() => new Uint16Array(length).fill(NO_ROUTE));
  let current: number | undefined;
  for (const line of readLines(path, "tables are OpenSM's opensm-lfts.dump, or the output of dump_fts")) {
    const [, guid] = HEADER.exec(line.text) ?? [];
    const [, lid, port] = (ENTRY.exec(line.text) ?? []).map(Number);
    if (guid) {
      current = numbers.get(BigInt(guid));
      if (current === undefined) throw line.error(`${topology.name} has no switch ${guid}; dump both from one subnet`);
    } else if (port !== undefined && current !== undefined) {
      if (port >= switches[current].ports.length && port !== DROP_PORT) {
        throw line.error(`switch "${switches[current].name}" has no port ${port}`);
      }
      if (port !== DROP_PORT && lid < length) tables[current][lid] = port;
    } else if (!UNUSED.test(line.text)) {
      throw unexpected(
        line,
        'a header (Unicast lids [...] of switch ... guid 0x...) or an entry under one (0x0004 001)',
      );
    }
  }
  if (current === undefined) throw new TransportError('malformed-file', `${path} holds no forwarding table`);
  return tables;
}

/** OpenSM loads tables with gaps and loops without complaint, so walk from every leaf to every LID. */
function checkDelivery(path: string, subnet: Subnet): void {
  for (const { destination, lid, links } of everyRoute(subnet)) {
    const ends = [links[0].from, destination, links[links.length - 1].to];
    if (ends[2] === destination) continue;
    const [from, to, at] = ends.map((node) => subnet.topology.nodes[node].name);
    throw new TransportError(
      'no-route',
      `${path}: packets from "${from}" for "${to}" (LID ${lid}) are lost or loop at "${at}"; ` +
        'dump the whole tables and the topology from one sweep of the subnet',
    );
  }
}
