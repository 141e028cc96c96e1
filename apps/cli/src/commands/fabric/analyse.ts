import { resolveLink, resolveOptions } from '@rayfabric/transport';
import {
  hasCreditLoop,
  type Link,
  type LinkLoads,
  linkLoads,
  linkName,
  type PatternName,
  type Subnet,
  type SubnetOptions,
  simulateTraffic,
  type TrafficResult,
  traceRoute,
} from '@rayfabric/transport/fabric';
import { suggest } from '../../flags/parsers.js';
import { UsageError } from '../../usage-error.js';

export const DEFAULT_PATTERN = 'all-to-all';
export const DEFAULT_LOADS = [0.2, 1];
const MAX_HOSTS_SIMULATED_UNASKED = 512;
const LINKS_LISTED = 5;

export interface FabricFlags extends SubnetOptions {
  link?: string;
  mtu?: number;
  queues?: number;
  nodes?: number;
  pattern?: PatternName;
  load?: number[];
  lanes?: number;
  seed?: number;
  trace?: string[];
  svg?: string;
  export?: string;
  json?: boolean;
}

/** What `--json` prints. */
export interface FabricReport {
  topology: string;
  routing: string;
  /** Adapter ports, and the machines that they are on. */
  hosts: number;
  machines: number;
  switches: number;
  cables: number;
  lmc: number;
  creditLoop: boolean;
  pattern: PatternName;
  /** Directed, switch to switch. */
  busiestLinkFlows: number;
  busiestLinks: { link: string; flows: number }[];
  linksUsed: number;
  /** To or from a host. */
  busiestHostLink: { link: string; flows: number };
  /** One for each queue. */
  routes: { destinationLid: number; links: string[] }[];
  simulated: { link: string; mtu: number; lanes: number; results: TrafficResult[] };
}

export interface Analysis {
  report: FabricReport;
  loads: LinkLoads;
  routes: Link[][];
}

export function analyse(subnet: Subnet, flags: FabricFlags): Analysis {
  const { topology, routing, lmc } = subnet;
  const { nodes: hosts = topology.hostCount, pattern = DEFAULT_PATTERN, lanes = 1, seed } = flags;
  const { name: link, protocol } = resolveLink(flags.link ?? topology.link);
  if (protocol !== 'infiniband') throw new UsageError(`--link ${link} is not InfiniBand; choose SDR to XDR`);
  const { mtu, queues } = resolveOptions({ mtu: flags.mtu, queues: flags.queues });
  const traced = flags.trace ? traceQueues(subnet, flags.trace, queues) : [];
  const loads = linkLoads(subnet, { pattern, hosts, queues, seed });
  // Our own schemes cannot form one.
  const creditLoop = flags.tables !== undefined && hasCreditLoop(subnet);
  const offered = flags.load ?? (hosts <= MAX_HOSTS_SIMULATED_UNASKED && !creditLoop ? DEFAULT_LOADS : []);
  const results = offered.map((load) =>
    simulateTraffic(subnet, { pattern, hosts, queues, seed, link, mtu, lanes, load }),
  );
  const named = (busy: Link): { link: string; flows: number } => ({
    link: linkName(topology, busy),
    flows: loads.flows[busy.id],
  });
  const busiestHostLink = topology.links
    .filter(({ from, to }) => Math.min(from, to) < topology.hostCount)
    .reduce((busiest, other) => (loads.flows[other.id] > loads.flows[busiest.id] ? other : busiest));
  const report: FabricReport = {
    topology: topology.name,
    routing,
    hosts: topology.hostCount,
    machines: topology.machines.length,
    switches: topology.nodes.length - topology.hostCount,
    cables: topology.links.length / 2,
    lmc,
    creditLoop,
    pattern,
    busiestLinkFlows: loads.busiestLinkFlows,
    busiestLinks: loads.busiest.slice(0, LINKS_LISTED).map(named),
    busiestHostLink: named(busiestHostLink),
    linksUsed: loads.busiest.length,
    routes: traced.map(({ destinationLid, links }) => ({
      destinationLid,
      links: links.map((hop) => linkName(topology, hop)),
    })),
    simulated: { link, mtu, lanes, results },
  };
  return { report, loads, routes: traced.map(({ links }) => links) };
}

function traceQueues(subnet: Subnet, ends: string[], queues: number): { destinationLid: number; links: Link[] }[] {
  if (ends.length !== 2) throw new UsageError('--trace takes two hosts, such as 0,15 or node01,node16');
  const [source, destination] = ends.map((end) => findHost(subnet, end));
  if (source === destination) throw new UsageError('--trace takes two different hosts');
  return Array.from({ length: queues }, (_, queue) => ({
    destinationLid: subnet.destinationLid(source, destination, queue),
    links: traceRoute(subnet, source, destination, queue),
  }));
}

/** An adapter's description is usually the host's name and then its own, as in `node01 mlx5_0`. */
function findHost({ topology }: Subnet, typed: string): number {
  if (/^\d+$/.test(typed) && Number(typed) < topology.hostCount) return Number(typed);
  const names = topology.nodes.slice(0, topology.hostCount).map(({ name }) => name);
  const host = names.findIndex((name) => `${name} `.toLowerCase().startsWith(`${typed} `.toLowerCase()));
  if (host >= 0) return host;
  throw new UsageError(
    `--trace: there is no host "${typed}". ${suggest(typed, names)}The hosts are numbered 0 to ${names.length - 1}.`,
  );
}
