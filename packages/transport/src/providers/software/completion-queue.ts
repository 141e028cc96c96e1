import { checkInteger } from '../../verbs/checks.js';
import type { CompletionQueue, CompletionQueueOptions } from '../../verbs/queues.js';
import { Resource } from '../../verbs/resource.js';
import type { WorkCompletion } from '../../verbs/work.js';
import type { SoftwareDevice } from './device.js';
import type { SoftwareQueuePair } from './queue-pair.js';

interface Entry {
  readonly completion: WorkCompletion;
  readonly queuePair: SoftwareQueuePair;
  /** Send-queue places that collecting this completion frees: its own, and those of unsignaled work before it. */
  readonly sendSlots: number;
}

export class SoftwareCompletionQueue extends Resource implements CompletionQueue {
  readonly device: SoftwareDevice;
  readonly depth: number;
  readonly users = new Set<SoftwareQueuePair>();
  private readonly onCompletions: CompletionQueueOptions['onCompletions'];
  private entries: Entry[] = [];
  private deliveryScheduled = false;
  private overflowed = false;

  constructor(device: SoftwareDevice, options: CompletionQueueOptions) {
    const depth = checkInteger('depth', options.depth, 1, device.capabilities.maxCompletionQueueDepth);
    super('completion queue', [device]);
    this.device = device;
    this.depth = depth;
    this.onCompletions = options.onCompletions;
  }

  poll(max = this.depth): WorkCompletion[] {
    return this.entries.splice(0, max).map(({ completion, queuePair, sendSlots }) => {
      queuePair.freeSendSlots(sendSlots);
      return completion;
    });
  }

  push(completion: WorkCompletion, queuePair: SoftwareQueuePair, sendSlots: number): void {
    if (this.entries.length === this.depth) {
      this.overflow();
      return;
    }
    this.entries.push({ completion, queuePair, sendSlots });
    if (this.onCompletions && !this.deliveryScheduled) {
      this.deliveryScheduled = true;
      this.device.scheduleDelivery(this.deliver);
    }
  }

  /** Drops the waiting completions of a queue pair that was reset or destroyed. */
  purge(queuePair: SoftwareQueuePair): void {
    this.entries = this.entries.filter((entry) => entry.queuePair !== queuePair);
  }

  private readonly deliver = (): void => {
    this.deliveryScheduled = false;
    if (this.entries.length > 0) this.onCompletions?.(this.poll());
  };

  private overflow(): void {
    if (this.overflowed) return;
    this.overflowed = true;
    this.device.raise({ type: 'cq-overflow', cq: this });
    // Deferred because a queue pair is in the middle of completing work.
    this.device.clock.defer(() => {
      this.overflowed = false;
      for (const queuePair of this.users) queuePair.fail('qp-fatal');
    });
  }

  protected release(): void {
    this.entries = [];
  }
}
