import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import type { AsyncEvent, Device, ProtectionDomain } from '../verbs/device.js';
import type { MemoryRegion, Segment } from '../verbs/memory.js';
import type { CompletionQueue, QueuePair, QueuePairOptions } from '../verbs/queues.js';
import type { CompletionStatus, SendOpcode, SendRequest, WorkCompletion } from '../verbs/work.js';
import { assertBytes } from './expect.js';
import { pause, until } from './waiting.js';

export const FULL_ACCESS = { remoteWrite: true, remoteRead: true, remoteAtomic: true } as const;
const MEMORY_BYTES = 32 * 1024;
const QUEUE_DEPTH = 64;
const COMPLETION_DEPTH = 256;

export interface SideOptions extends Partial<QueuePairOptions> {
  domain?: ProtectionDomain;
  memoryBytes?: number;
}

/** The completions that one queue's listener has been given, and the check has not yet taken. */
class Completions {
  readonly cq: CompletionQueue;
  readonly waiting: WorkCompletion[] = [];

  constructor(private readonly device: Device) {
    const onCompletions = (batch: WorkCompletion[]): number => this.waiting.push(...batch);
    this.cq = device.createCompletionQueue({ depth: COMPLETION_DEPTH, onCompletions });
  }

  async take(count = 1): Promise<WorkCompletion[]> {
    await until(this.device.clock, `${count} completions`, () => this.waiting.length >= count);
    return this.waiting.splice(0, count);
  }

  /** The next completions are those of `ids`, in that order, and all have this status. */
  async expect(status: CompletionStatus, ...ids: number[]): Promise<void> {
    const taken = await this.take(ids.length);
    assert.deepEqual(
      taken.map((completion) => `${completion.id}: ${completion.status}`),
      ids.map((id) => `${id}: ${status}`),
    );
  }
}

/** One end of a connection: a queue pair, a region that allows everything, and a record of what the device says. */
export class Side {
  readonly domain: ProtectionDomain;
  /** What `memory` held at the start: noise, which differs from the peer's and never repeats. */
  readonly original: Uint8Array;
  readonly memory: Uint8Array;
  readonly region: MemoryRegion;
  readonly sends: Completions;
  readonly receives: Completions;
  readonly events: AsyncEvent[] = [];
  readonly queuePair: QueuePair;

  constructor(
    readonly device: Device,
    { domain = device.allocateProtectionDomain(), memoryBytes = MEMORY_BYTES, ...options }: SideOptions = {},
  ) {
    this.domain = domain;
    this.original = noise(memoryBytes);
    this.memory = this.original.slice();
    this.region = domain.registerMemory(this.memory, FULL_ACCESS);
    this.sends = new Completions(device);
    this.receives = new Completions(device);
    device.onEvent((event) => this.events.push(event));
    this.queuePair = domain.createQueuePair({
      sendCq: this.sends.cq,
      receiveCq: this.receives.cq,
      sendDepth: QUEUE_DEPTH,
      receiveDepth: options.srq ? undefined : QUEUE_DEPTH,
      ...options,
    });
  }

  slice(offset: number, length: number): Segment[] {
    return [{ region: this.region, offset, length }];
  }

  /** How a peer names a byte of this side's memory. */
  at(offset: number): { remoteAddress: number; rkey: number } {
    return { remoteAddress: this.region.address + offset, rkey: this.region.rkey };
  }

  /** A request that moves the first 8 bytes of this side's memory, but for what `details` say. */
  request(id: number, opcode: SendOpcode, details: Partial<SendRequest> = {}): SendRequest {
    return { id, opcode, segments: this.slice(0, 8), ...details };
  }

  post(id: number, opcode: SendOpcode, details?: Partial<SendRequest>): void {
    this.queuePair.postSend([this.request(id, opcode, details)]);
  }

  receive(id: number, segments: Segment[] = this.slice(0, 8)): void {
    this.queuePair.postReceive([{ id, segments }]);
  }

  /** The memory is as it began, but for each run of bytes at its offset. */
  expectMemory(...changes: [offset: number, bytes: Uint8Array][]): void {
    const expected = this.original.slice();
    for (const [offset, bytes] of changes) expected.set(bytes, offset);
    assertBytes(this.memory, expected);
  }

  /** Takes the first event of this type, which must name `subject`. */
  async expectEvent(type: AsyncEvent['type'], subject: object): Promise<void> {
    const find = (): number => this.events.findIndex((event) => event.type === type);
    await until(this.device.clock, `the event ${type}`, () => find() >= 0);
    const [event] = this.events.splice(find(), 1);
    assert(Object.values(event).includes(subject), `${type} names the wrong object`);
  }

  expectFailure(): Promise<void> {
    return until(this.device.clock, 'the queue pair to enter error', () => this.queuePair.state === 'error');
  }

  async expectNoCompletion(): Promise<void> {
    await pause(this.device.clock);
    assert.deepEqual([...this.sends.waiting, ...this.receives.waiting], []);
  }
}

let noiseSeed = 0;

function noise(length: number): Uint8Array {
  return new Uint8Array(createHash('shake128', { outputLength: length }).update(String(noiseSeed++)).digest());
}
