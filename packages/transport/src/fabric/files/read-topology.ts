import { TransportError } from '../../errors.js';
import { hostGuid, MAX_SWITCH_PORTS, switchGuid } from '../fat-tree.js';
import { type LidPlan, MAX_LMC, MAX_UNICAST_LID } from '../lids.js';
import { nearestInfiniBandLink } from '../network/link-models.js';
import { type Cable, type NodeIdentity, type Topology, wireTopology } from '../topology.js';
import { readLines } from './lines.js';
import { machinesOf } from './machines.js';
import { type NodeRecord, type PortRecord, parseNodeRecords } from './net-records.js';

export interface TopologyFile {
  readonly topology: Topology;
  /** The site's own LIDs, if the file has them all. */
  readonly lids?: LidPlan;
}

/** One end of a cable. */
interface CableEnd {
  readonly node: NodeRecord;
  readonly record: PortRecord;
  readonly remote: NodeRecord;
}

/** Reads `ibnetdiscover` output. Every cabled adapter port becomes a host, numbered by its switch and port. */
export function readTopology(path: string): TopologyFile {
  const records = parseNodeRecords(
    readLines(path, 'a topology is fat-tree:M,N, switch, or a file of ibnetdiscover output'),
  );
  const ends = checkedCableEnds(records).filter(({ node, remote }) => node.kind !== 'other' && remote.kind !== 'other');
  // Made here because it loads ICU's tables, which would slow every start-up.
  const naturally = new Intl.Collator('en', { numeric: true }).compare;
  const switches = records
    .filter(({ kind }) => kind === 'switch')
    .sort((a, b) => naturally(a.description, b.description) || naturally(a.key, b.key));
  const switchNumbers = new Map(switches.map((record, number) => [record, number]));
  const numberOf = (record: NodeRecord): number => switchNumbers.get(record) as number;
  const hosts = ends
    .filter(({ node }) => node.kind === 'adapter')
    .sort((a, b) => numberOf(a.remote) - numberOf(b.remote) || a.record.remotePort - b.record.remotePort);
  if (hosts.length === 0) {
    throw new TransportError('malformed-file', `${path} has no host cabled to a switch; make it with ibnetdiscover`);
  }

  const hostRate = commonest(hosts.map(({ record }) => record.gigabits));
  const cable = (from: number, fromPort: number, { record, remote }: CableEnd): Cable => ({
    from,
    fromPort,
    to: hosts.length + numberOf(remote),
    toPort: record.remotePort,
    rateScale: record.gigabits && hostRate ? record.gigabits / hostRate : 1,
  });
  const trunks = ends
    .filter(({ node, remote }) => node.kind === 'switch' && remote.kind === 'switch')
    .map((end) => cable(hosts.length + numberOf(end.node), end.record.port, end))
    .filter(({ from, to }) => from < to)
    .sort((a, b) => a.from - b.from || a.fromPort - b.fromPort);
  const cables = [...hosts.map((end, host) => cable(host, 1, end)), ...trunks];
  const nodes = identities(hosts, switches);
  const machines = machinesOf(
    hosts.map(({ node }) => node),
    nodes.map(({ name }) => name),
  );
  const link = hostRate ? nearestInfiniBandLink(hostRate) : undefined;
  return {
    topology: { ...wireTopology(path, hosts.length, nodes, cables), machines, link },
    lids: siteLids(hosts, switches),
  };
}

/** Every end of every cable, once both ends are known to agree. */
function checkedCableEnds(records: readonly NodeRecord[]): CableEnd[] {
  const byKey = new Map<string, NodeRecord>();
  for (const node of records) {
    if (byKey.has(node.key)) throw node.line.error(`"${node.key}" is defined twice; give each node its own name`);
    if (node.portCount > MAX_SWITCH_PORTS + 1) throw node.line.error(`no node can have ${node.portCount} ports`);
    byKey.set(node.key, node);
  }
  return records.flatMap((node) =>
    node.ports.map((record) => {
      const { line, port, remoteKey, remotePort } = record;
      const remote = byKey.get(remoteKey);
      if (port < 1 || port > node.portCount) {
        throw line.error(`"${node.key}" has ports 1 to ${node.portCount}, so there is no port ${port}`);
      }
      if (node.ports.find((other) => other.port === port) !== record) {
        throw line.error(`port ${port} of "${node.key}" is listed twice`);
      }
      if (!remote) throw line.error(`"${remoteKey}" is not defined; the file may be cut short`);
      const back = remote.ports.find((other) => other.port === remotePort);
      if (back?.remoteKey !== node.key || back.remotePort !== port) {
        throw line.error(`"${remoteKey}"[${remotePort}] does not lead back here; list each cable at both of its ends`);
      }
      if (node.kind === 'adapter' && remote.kind === 'adapter') {
        throw line.error(`"${node.key}" is cabled straight to "${remoteKey}"; hosts must be cabled to switches`);
      }
      return { node, record, remote };
    }),
  );
}

function identities(hosts: readonly CableEnd[], switches: readonly NodeRecord[]): NodeIdentity[] {
  const nodes = [
    ...hosts.map(({ node, record }, index) => ({
      name: node.ports.length > 1 ? `${node.description}/${record.port}` : node.description,
      guid: record.guid ?? (node.guid === undefined ? hostGuid(index) : node.guid + BigInt(record.port)),
      portCount: 1,
    })),
    ...switches.map(({ description, guid, portCount }, index) => ({
      name: description,
      guid: guid ?? switchGuid(index),
      portCount,
    })),
  ];
  // Unmanaged switches all keep their maker's description.
  const uses = tally(nodes.map(({ name }) => name));
  return nodes.map((node) =>
    uses.get(node.name) === 1 ? node : { ...node, name: `${node.name} 0x${node.guid.toString(16)}` },
  );
}

function siteLids(hosts: readonly CableEnd[], switches: readonly NodeRecord[]): LidPlan | undefined {
  const baseLids = [...hosts.map(({ record }) => record.lid ?? 0), ...switches.map(({ lid }) => lid ?? 0)];
  const lmc = hosts.reduce((least, { record }) => Math.min(least, record.lmc ?? 0), MAX_LMC);
  return baseLids.every((lid) => lid > 0 && lid <= MAX_UNICAST_LID) ? { lmc, baseLids } : undefined;
}

function tally<T>(values: readonly T[]): Map<T, number> {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

function commonest<T>(values: readonly T[]): T {
  return [...tally(values)].reduce((best, entry) => (entry[1] > best[1] ? entry : best))[0];
}
