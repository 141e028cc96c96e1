import type { Impairments } from '../../../fabric/network/impairments.js';
import type { Processor } from '../processor.js';
import type { VirtualClock } from '../virtual-clock.js';

/** A process, as the management network sees it. */
export interface Endpoint {
  readonly host: number;
  readonly processor: Processor;
  /** Its open listeners and channels. */
  readonly handles: Set<{ close(): void }>;
}

interface ManagementMessage {
  readonly from: number;
  readonly to: number;
  readonly deliver: () => void;
}

/**
 * Carries connection set-up, as a cluster's Ethernet does beside its fabric: reliably, in order and in a fixed time.
 * What a partition stops is delivered when it heals.
 */
export class ManagementNetwork {
  private stopped: ManagementMessage[] = [];

  constructor(
    private readonly clock: VirtualClock,
    private readonly impairments: Impairments,
    private readonly latencyNs: number,
  ) {}

  carry({ host, processor }: Pick<Endpoint, 'host' | 'processor'>, to: number, deliver: () => void): void {
    if (processor.halted) return;
    const message = { from: host, to, deliver };
    this.clock.timeline.at(processor.nowNs + this.latencyNs, { fire: () => this.arrive(message) });
    this.clock.wake();
  }

  /** Call when a partition has healed. */
  retry(): void {
    const { stopped } = this;
    this.stopped = [];
    for (const message of stopped) this.arrive(message);
  }

  private arrive(message: ManagementMessage): void {
    if (this.impairments.separates(message.from, message.to)) this.stopped.push(message);
    else message.deliver();
  }
}
