import { formatTable, printable } from '../../terminal/table.js';
import { formatSeconds } from '../../terminal/units.js';
import type { FabricReport } from './analyse.js';

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

export function describeFabric(report: FabricReport): string {
  const { topology, hosts, machines, switches, cables, routing, lmc } = report;
  const summary = `${topology}: ${hosts} hosts${machines < hosts ? ` on ${machines} machines` : ''}, ${switches} switch${switches === 1 ? '' : 'es'}, ${cables} cables; ${routing} routing, LMC ${lmc}`;
  const parts = [describeLoads(report), describeHostLink(report), describeTraffic(report), ...describeRoutes(report)];
  return `${[printable(summary), ...parts].join('\n\n')}\n`;
}

function describeLoads({ pattern, linksUsed, busiestLinks }: FabricReport): string {
  if (linksUsed === 0) return `No ${pattern} flow passes between switches.`;
  const rows = busiestLinks.map(({ link, flows }) => [link, Number(flows.toFixed(2))]);
  return `The ${pattern} flows use ${linksUsed} links between switches. The busiest:\n${formatTable(['link', 'flows'], rows)}`;
}

function describeHostLink({ busiestHostLink: { link, flows } }: FabricReport): string {
  return `The busiest link of a host, ${printable(link)}, carries ${Number(flows.toFixed(2))}.`;
}

function describeTraffic({ simulated: { link, mtu, results } }: FabricReport): string {
  if (results.length === 0) return 'Add --load 1 to simulate this traffic.';
  const rows = results.map((result) => [
    percent(result.load),
    percent(result.throughput),
    ((result.bytesPerSecond * 8) / 1e9).toFixed(0),
    formatSeconds(result.meanMicroseconds / 1e6),
    formatSeconds(result.p99Microseconds / 1e6),
  ]);
  const table = formatTable(['offered', 'delivered', 'total Gb/s', 'mean latency', '99th percentile'], rows);
  return `Simulated on ${link} with ${mtu}-byte packets, as a share of each sender's link:\n${table}`;
}

function describeRoutes({ routes, routing }: FabricReport): string[] {
  const caveat = routing === 'adaptive' ? ', by the tables (under load each packet may take another)' : '';
  return routes.map(({ destinationLid, links }, queue) =>
    [`Route of queue ${queue}, to LID ${destinationLid}${caveat}:`, ...links.map(printable)].join('\n  '),
  );
}
