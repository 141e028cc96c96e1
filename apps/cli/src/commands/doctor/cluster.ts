import {
  describePort,
  type HostReport,
  networkFor,
  type Peers,
  type ProbeResult,
  reportOnHost,
  Survey,
} from '@rayfabric/farm/launch';
import type { RenderOptions } from '@rayfabric/library';
import type { TransportOptions } from '@rayfabric/transport';
import { formatBytes } from '../../terminal/units.js';
import { type Finding, rdmaFindings } from './finding.js';

const TCP_REMEDY = 'choose the network with --interface or --advertise, and let this machine take connections on it';
const RDMA_REMEDY =
  'check that both ports are in one subnet and partition (--partition-key); on RoCE, that --gid-index is of an address ' +
  'that the other can reach, and that UDP port 4791 is open';

/** Asks each peer about itself, and has it exchange messages with this machine. */
export async function checkCluster(
  peers: Peers,
  reaching: RenderOptions,
  transport: TransportOptions,
  signal: AbortSignal,
): Promise<{ name: string; checks: Finding[] }[]> {
  const survey = new Survey(peers, networkFor(reaching, peers.areLocal), transport, signal);
  const [own, reports] = await Promise.all([reportOnHost(transport), survey.reports()]);
  const overTcp = await survey.probe(undefined, true);
  const { answers: overRdma, failure } = await survey.tryRdma({ measures: true, reports });
  return peers.names.map((name, index) => {
    const report = reports[index];
    if (!report) {
      const remedy =
        peers.launcher === 'ssh' ? 'see the warning above' : 'every rank must run in the same shared folder';
      return { name, checks: [{ check: 'start', ok: false, needed: true, detail: `it did not answer; ${remedy}` }] };
    }
    const checks = [
      versionFinding(own, report),
      ...rdmaFindings(report),
      probeFinding('tcp', overTcp[index], TCP_REMEDY),
    ];
    if (own.ports.length > 0 && report.ports.length > 0) {
      const answer = overRdma ? overRdma[index] : { failure };
      const finding = probeFinding('verbs', answer, RDMA_REMEDY);
      if (answer?.through) finding.detail += `, through ${describePort(answer.through)}`;
      checks.push(finding);
    }
    return { name: `${name} (${report.host})`, checks };
  });
}

function versionFinding(own: HostReport, { build, node }: HostReport): Finding {
  const ok = build === own.build;
  const detail = ok
    ? `${build}, on Node ${node}`
    : `${build}, and this machine has ${own.build}; install the same rayfabric on both`;
  return { check: 'version', ok, needed: true, detail };
}

function probeFinding(check: string, result: ProbeResult | undefined, remedy: string): Finding {
  const { failure, roundTripMicroseconds = 0, bytesPerSecond = 0 } = result ?? { failure: 'it did not answer' };
  if (failure) return { check, ok: false, needed: true, detail: `${failure}; ${remedy}` };
  return {
    check,
    ok: true,
    detail: `a round trip takes ${roundTripMicroseconds.toFixed(0)} µs, and 1 MiB messages go at ${formatBytes(bytesPerSecond)}/s`,
  };
}
