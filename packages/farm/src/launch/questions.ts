import type { TransportOptions } from '@rayfabric/transport';
import type { WorkerOptions } from '../api.js';
import { runWorker } from '../worker/run-worker.js';
import { describePort, type HostReport, reportOnHost, type UsablePort } from './host-report.js';
import { acceptInvitation, type Invitation } from './invitation.js';
import { type ProbeResult, probe } from './probe.js';

/** A worker that has not joined after this long says why, and goes on trying. */
const PATIENCE_MS = 2000;

export type Question =
  | { kind: 'report'; transport: TransportOptions }
  /** `from` is the coordinator's RDMA port. Without it, the probe is over TCP. */
  | { kind: 'probe'; invitation: Invitation; from?: UsablePort; measures: boolean };

export interface Answers {
  report: HostReport;
  probe: ProbeResult & { through?: UsablePort };
}

/** Ports on different subnets, or of different kinds, cannot reach each other. */
export const mayReach = (a: UsablePort, b: UsablePort): boolean => a.linkLayer === b.linkLayer && a.subnet === b.subnet;

/** A launched process: it answers the coordinator's questions, and then works for it. */
export class Invitee {
  /** Why it has not joined, once it has been invited and has had time to. */
  trouble: string | undefined;
  /** The one on which the last probe got through. Hosts number their adapters differently. */
  private port: UsablePort | undefined;

  /** `seenAt` is an address from which the coordinator has reached this host, and so the likeliest way back. */
  constructor(private readonly seenAt?: string) {}

  async answer(question: Question): Promise<Answers[Question['kind']]> {
    if (question.kind === 'report') return reportOnHost(question.transport);
    const { invitation, from, measures } = question;
    this.port = undefined;
    if (!from) return probe(this.accept(invitation), measures);
    const { ports, obstacle } = await reportOnHost(invitation.transport);
    let failure = obstacle;
    for (this.port of ports.filter((port) => mayReach(port, from))) {
      const result = await probe(this.accept(invitation), measures);
      if (!result.failure) return { ...result, through: this.port };
      failure ??= `from its ${describePort(this.port)}, ${result.failure}`;
    }
    this.port = undefined;
    return { failure: failure ?? `it has only ${ports.map(describePort).join(' and ')}, on another network` };
  }

  async work(
    invitation: Invitation,
    options: Partial<WorkerOptions>,
    onTrouble: (reason: string) => void,
  ): Promise<void> {
    const invited = this.accept(invitation);
    let reason = `${invited.join} does not answer; if a firewall or another network is in the way, see --interface`;
    let timer: NodeJS.Timeout | undefined;
    const complain = (): void => {
      this.trouble = reason;
      onTrouble(reason);
    };
    // Checking GPUs comes first, and takes its time.
    if (invited.gpu === undefined) timer = setTimeout(complain, PATIENCE_MS);
    else this.trouble = 'its GPUs were not ready in time';
    let hasJoined = false;
    const onEvent: WorkerOptions['onEvent'] = (event) => {
      options.onEvent?.(event);
      if (event.kind === 'searching' && !hasJoined) {
        this.trouble = reason = event.reason;
        timer ??= setTimeout(complain, PATIENCE_MS);
      }
      if (event.kind !== 'joined') return;
      hasJoined = true;
      this.trouble = undefined;
      clearTimeout(timer);
    };
    const threads = invited.threads ?? options.threads;
    const memory = invited.memory ?? options.memory;
    const gpu = invited.gpu ?? options.gpu;
    await runWorker({ ...options, ...invited, gpu, threads, memory, onEvent }).finally(() => clearTimeout(timer));
  }

  private accept(invitation: Invitation): WorkerOptions {
    const accepted = acceptInvitation(invitation, this.seenAt);
    if (!this.port || invitation.transport.transport !== 'verbs') return accepted;
    return { ...accepted, transport: { ...accepted.transport, device: this.port.device, port: this.port.port } };
  }
}
