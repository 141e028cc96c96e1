import { checkInteger } from '../../verbs/checks.js';
import type { CompletionQueue, CompletionQueueOptions } from '../../verbs/queues.js';
import { Resource } from '../../verbs/resource.js';
import type { WorkCompletion } from '../../verbs/work.js';
import { attempt, type Handle } from './addon.js';
import { COMPLETION } from './batches.js';
import type { VerbsDevice } from './device.js';
import type { VerbsQueuePair } from './queue-pair.js';

const MAX_AT_ONCE = 64;
/** Shared by all queues: no caller's code runs between filling it and reading it. */
const records = new Float64Array(MAX_AT_ONCE * COMPLETION.doubles);

export class VerbsCompletionQueue extends Resource implements CompletionQueue {
  readonly device: VerbsDevice;
  readonly handle: Handle;
  readonly depth: number;
  /** By queue-pair number. */
  readonly users = new Map<number, VerbsQueuePair>();
  private readonly onCompletions: CompletionQueueOptions['onCompletions'];
  /** Taken from the device in order to purge one queue pair's, and not yet collected. */
  private backlog: WorkCompletion[] = [];

  constructor(device: VerbsDevice, { depth, onCompletions }: CompletionQueueOptions) {
    device.checkAlive();
    checkInteger('depth', depth, 1, device.capabilities.maxCompletionQueueDepth);
    const made = attempt(() => device.native.createCq(depth, onCompletions !== undefined && !device.busyPoll));
    super('completion queue', [device]);
    this.device = device;
    this.handle = made.handle;
    this.depth = made.depth;
    this.onCompletions = onCompletions;
    device.subjects.set(this.handle, this);
  }

  poll(max = Infinity): WorkCompletion[] {
    const completions = this.backlog.splice(0, max);
    while (!this.destroyed && completions.length < max) {
      const wanted = Math.min(MAX_AT_ONCE, max - completions.length);
      const room = wanted === MAX_AT_ONCE ? records : records.subarray(0, wanted * COMPLETION.doubles);
      const count = attempt(() => this.device.native.poll(this.handle, room));
      for (let at = 0; at < count * COMPLETION.doubles; at += COMPLETION.doubles) {
        const completion = this.users.get(records[at + COMPLETION.queuePairNumber])?.complete(records, at);
        if (completion) completions.push(completion);
      }
      if (count < wanted) break;
    }
    return completions;
  }

  readonly deliver = (): void => {
    if (!this.onCompletions) return;
    const completions = this.poll();
    if (completions.length > 0) this.onCompletions(completions);
  };

  /** Drops the waiting completions of a queue pair that is being reset or destroyed. */
  purge(queuePairNumber: number): void {
    this.backlog = this.poll().filter((completion) => completion.queuePairNumber !== queuePairNumber);
    if (this.backlog.length > 0) this.device.clock.defer(this.deliver);
  }

  protected release(): void {
    this.backlog = [];
    this.device.forget(this.handle);
  }
}
