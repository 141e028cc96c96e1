// Finds out which transport joins a coordinator to its peers.
import { randomBytes } from 'node:crypto';
import type { TransportOptions } from '@rayfabric/transport';
import { describePort, type HostReport, reportOnHost, type UsablePort } from './host-report.js';
import { invitationTo, type Network } from './network.js';
import type { Peers } from './peers.js';
import { serveProbes } from './probe.js';
import { type Answers, mayReach } from './questions.js';

const TOKEN_BYTES = 16;
const MAX_NAMED_FAILURES = 3;

type ProbeAnswers = (Answers['probe'] | undefined)[];

export interface RdmaVerdict {
  /** The coordinator's port, if every peer reached it. */
  port?: UsablePort;
  /** Otherwise, why not. */
  failure?: string;
  /** Of the probe that succeeded, or else of the first. */
  answers?: ProbeAnswers;
}

export class Survey {
  constructor(
    private readonly peers: Peers,
    private readonly network: Network,
    private readonly transport: TransportOptions,
    private readonly signal?: AbortSignal,
  ) {}

  reports(): Promise<(HostReport | undefined)[]> {
    return this.peers.ask({ kind: 'report', transport: this.transport }, this.signal);
  }

  /** From an RDMA port, or else over TCP. */
  async probe(from: UsablePort | undefined, measures: boolean): Promise<ProbeAnswers> {
    const { peers, network, signal } = this;
    const transport: TransportOptions = { ...this.transport, transport: from ? 'verbs' : 'tcp' };
    const token = randomBytes(TOKEN_BYTES).toString('hex');
    const own = from ? { ...transport, device: from.device, port: from.port } : transport;
    const server = await serveProbes(own, { address: network.listen.replace(/\d+$/, '0'), token, tls: network.tls });
    const invitation = invitationTo({ address: server.address, token }, network, transport);
    return peers.ask({ kind: 'probe', invitation, from, measures }, signal).finally(() => server.close());
  }

  /** Tries this machine's ports that every peer may be able to reach: InfiniBand first, and the fastest first. */
  async tryRdma({
    measures = false,
    reports,
  }: {
    measures?: boolean;
    reports?: (HostReport | undefined)[];
  } = {}): Promise<RdmaVerdict> {
    const { ports, obstacle } = await reportOnHost(this.transport);
    if (ports.length === 0) return { failure: obstacle };
    const theirs = reports ?? (await this.reports());
    const unfit = this.failures(theirs.map((report) => report && { failure: report.obstacle }));
    if (unfit && !measures) return { failure: unfit };

    const slowest = (port: UsablePort): number =>
      Math.min(
        ...theirs.map((report) =>
          report?.ports.length ? (report.ports.find((each) => mayReach(each, port))?.gigabits ?? 0) : Infinity,
        ),
        port.gigabits,
      );
    const isInfiniBand = ({ linkLayer }: UsablePort): number => Number(linkLayer === 'infiniband');
    const shared = ports.filter((port) => slowest(port) > 0);
    shared.sort((a, b) => isInfiniBand(b) - isInfiniBand(a) || slowest(b) - slowest(a));
    let first: RdmaVerdict | undefined;
    // With none in common, a probe from the best has each peer say what it has instead.
    for (const port of shared.length > 0 ? shared : ports.slice(0, 1)) {
      const verdict = await this.tryPort(port, measures);
      if (verdict.port) return verdict;
      first ??= verdict;
      this.signal?.throwIfAborted();
    }
    return first as RdmaVerdict;
  }

  private async tryPort(port: UsablePort, measures: boolean): Promise<RdmaVerdict> {
    try {
      const answers = await this.probe(port, measures);
      const failure = this.failures(answers);
      return failure ? { answers, failure: `no round trip to ${describePort(port)}: ${failure}` } : { answers, port };
    } catch (error) {
      return { failure: `${describePort(port)}: ${(error as Error).message}` };
    }
  }

  /** A host that ssh could not reach has been reported, and the job does without it. A rank may only be late. */
  private failures(answers: readonly ({ failure?: string } | undefined)[]): string | undefined {
    const { names, launcher } = this.peers;
    const silence = launcher === 'ssh' ? undefined : 'it did not answer';
    const failures = answers.flatMap((answer, index) => {
      const failure = answer ? answer.failure : silence;
      return failure ? `${names[index]}: ${failure}` : [];
    });
    const more = failures.length > MAX_NAMED_FAILURES ? `; and ${failures.length - MAX_NAMED_FAILURES} more` : '';
    return failures.length > 0 ? failures.slice(0, MAX_NAMED_FAILURES).join('; ') + more : undefined;
  }
}
