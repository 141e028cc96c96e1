// The records in which work requests and completions cross to the addon; native/batches.h is the other side.
import type { Segment } from '../../verbs/memory.js';
import type { SendRequest } from '../../verbs/work.js';
import { OPCODES } from './codes.js';
import { VerbsRegion } from './region.js';

const SEND_DOUBLES = 9;
const SEGMENT_DOUBLES = 3;
/** No region has it, so the device itself fails the request, in its turn. */
const INVALID_KEY = 0xffffffff;

export const COMPLETION = {
  id: 0,
  status: 1,
  opcode: 2,
  queuePairNumber: 3,
  byteLength: 4,
  hasImmediate: 5,
  immediate: 6,
  doubles: 7,
} as const;

/** Collects one post's requests. The addon copies them, so one batch serves a whole device. */
export class Batch {
  records = new Float64Array(0);
  private words = new BigUint64Array(0);
  private end = 0;
  /** Never reused, so a completion of work that has been dropped cannot be taken for another's. */
  private workId = 0;

  start(requests: number, maxSegments: number): void {
    const needed = requests * (SEND_DOUBLES + maxSegments * SEGMENT_DOUBLES);
    if (needed > this.records.length) {
      this.records = new Float64Array(2 * needed);
      this.words = new BigUint64Array(this.records.buffer);
    }
    this.end = 0;
  }

  /** Gives the id that the work's completion will carry, as `addSend` does. */
  addReceive(segments: readonly Segment[]): number {
    this.addHead(segments);
    this.addSegments(segments);
    return this.workId;
  }

  addSend(request: SendRequest): number {
    const { opcode, immediate, segments, operand = 0n } = request;
    this.addHead(segments);
    this.add(OPCODES[opcode] + (immediate === undefined ? 0 : 1));
    this.add(request.signaled === false ? 0 : 1);
    this.add(immediate ?? 0);
    this.add(request.remoteAddress ?? 0);
    this.add(request.rkey ?? 0);
    this.words[this.end++] = opcode === 'compare-swap' ? (request.compare ?? 0n) : operand;
    this.words[this.end++] = operand;
    this.addSegments(segments);
    return this.workId;
  }

  private addHead(segments: readonly Segment[]): void {
    this.add(++this.workId);
    this.add(segments.reduce((count, { length }) => count + Math.sign(length), 0));
  }

  private addSegments(segments: readonly Segment[]): void {
    for (const { region, offset, length } of segments) {
      // Some adapters take a length of 0 to mean 2 GiB.
      if (length === 0) continue;
      this.add(region.address + offset);
      this.add(length);
      this.add(region instanceof VerbsRegion && !region.destroyed ? region.lkey : INVALID_KEY);
    }
  }

  private add(value: number): void {
    this.records[this.end++] = value;
  }
}
