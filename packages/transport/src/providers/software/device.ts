import type { Clock } from '../../clock.js';
import { showOnly } from '../../show-only.js';
import type { ControlChannel, DialOptions, Listener, ListenOptions } from '../../verbs/connection-manager.js';
import type { AsyncEvent, Capabilities, Device, DeviceCounters } from '../../verbs/device.js';
import type { CompletionQueueOptions, PathAttributes, QueuePairAddress } from '../../verbs/queues.js';
import { Resource } from '../../verbs/resource.js';
import { SoftwareCompletionQueue } from './completion-queue.js';
import { SoftwareDomain } from './domain.js';
import type { SoftwareQueuePair } from './queue-pair.js';
import type { SoftwareRegion } from './region.js';
import type { Wire } from './wire.js';

export const SOFTWARE_CAPABILITIES: Capabilities = {
  maxMessageBytes: 2 ** 31,
  maxQueueDepth: 2 ** 20,
  maxCompletionQueueDepth: 2 ** 24,
  maxSegments: 32,
  atomics: true,
  sizeOnlyMemory: false,
  responderErrorEvents: true,
  lengthErrors: true,
  fatalCqOverflow: true,
};

/** The verbs objects of a provider that has no adapter. A subclass supplies connection management and wires. */
export abstract class SoftwareDevice extends Resource implements Device {
  static {
    showOnly(SoftwareDevice, ['provider', 'name', 'capabilities']);
  }

  abstract readonly provider: string;
  abstract readonly name: string;
  readonly clock: Clock;
  readonly capabilities: Capabilities;
  /** For wires to add to. */
  readonly totals: DeviceCounters = { rnrNaks: 0, retransmittedBytes: 0 };
  private readonly regions = new Map<number, SoftwareRegion>();
  private readonly queuePairs = new Map<number, SoftwareQueuePair>();
  private readonly eventListeners = new Set<(event: AsyncEvent) => void>();
  private lastQueuePairNumber = 1; // InfiniBand keeps 0 and 1 for management.

  constructor(clock: Clock, capabilities: Capabilities = SOFTWARE_CAPABILITIES) {
    super('device', []);
    this.clock = clock;
    this.capabilities = capabilities;
  }

  abstract listen(options: ListenOptions): Promise<Listener>;
  abstract dial(address: string, options?: DialOptions): Promise<ControlChannel>;
  /** Called as a queue pair becomes ready to receive. Its `retry` attributes are set later, before it transmits. */
  abstract openWire(queuePair: SoftwareQueuePair, path: Required<PathAttributes>): Wire;

  /** A 32-bit key that a peer is unlikely to hold from before, even from before a restart. */
  protected abstract nextKey(): number;

  allocateProtectionDomain(): SoftwareDomain {
    return new SoftwareDomain(this);
  }

  createCompletionQueue(options: CompletionQueueOptions): SoftwareCompletionQueue {
    return new SoftwareCompletionQueue(this, options);
  }

  onEvent(listener: (event: AsyncEvent) => void): () => void {
    this.eventListeners.add(listener);
    return () => this.eventListeners.delete(listener);
  }

  counters(): DeviceCounters {
    return { ...this.totals };
  }

  /** Destroys the verbs objects, then calls `release`, where a subclass closes its listeners and channels. */
  close(): void {
    this.destroy();
  }

  addressOf(queuePair: SoftwareQueuePair): QueuePairAddress {
    return { queuePairNumber: queuePair.number };
  }

  /** Decides when completions and events reach the caller. Calls must keep their order. */
  scheduleDelivery(deliver: () => void): void {
    this.clock.defer(deliver);
  }

  raise(event: AsyncEvent): void {
    this.scheduleDelivery(() => {
      if (this.destroyed) return;
      for (const listener of this.eventListeners) listener(event);
    });
  }

  findQueuePair(number: number): SoftwareQueuePair | undefined {
    return this.queuePairs.get(number);
  }

  addQueuePair(queuePair: SoftwareQueuePair): number {
    this.queuePairs.set(++this.lastQueuePairNumber, queuePair);
    return this.lastQueuePairNumber;
  }

  removeQueuePair(queuePair: SoftwareQueuePair): void {
    this.queuePairs.delete(queuePair.number);
  }

  findRegion(rkey: number): SoftwareRegion | undefined {
    return this.regions.get(rkey);
  }

  issueKey(region: SoftwareRegion): number {
    let key = this.nextKey();
    while (this.regions.has(key)) key = this.nextKey();
    this.regions.set(key, region);
    return key;
  }

  revokeKey(rkey: number): void {
    this.regions.delete(rkey);
  }
}
