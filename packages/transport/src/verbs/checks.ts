// Checks of posts and transitions, which every provider shares so that a mistake reads the same on all of them.
import { TransportError } from '../errors.js';
import type { Capabilities } from './device.js';
import type { Segment } from './memory.js';
import type { PathAttributes, QueuePairState, RetryAttributes } from './queues.js';
import type { ReceiveRequest, Rows, SendOpcode, SendRequest } from './work.js';

export const ATOMIC_BYTES = 8;
const MAX_UINT32 = 2 ** 32 - 1;

export interface QueueSize {
  readonly depth: number;
  readonly maxSegments: number;
}

export const isAtomic = (opcode: SendOpcode): boolean => opcode === 'compare-swap' || opcode === 'fetch-add';
/** Whether the request's own segments are a destination rather than a source. */
export const fetchesData = (opcode: SendOpcode): boolean => opcode === 'read' || isAtomic(opcode);

export function invalidArgument(message: string): TransportError {
  return new TransportError('invalid-argument', message);
}

export function checkInteger(name: string, value: number | undefined, min: number, max: number): number {
  if (value !== undefined && Number.isInteger(value) && value >= min && value <= max) return value;
  throw invalidArgument(`${name} is ${value}; give a whole number from ${min} to ${max}`);
}

function checkRoom(queue: string, used: number, posting: number, depth: number): void {
  if (used + posting <= depth) return;
  const remedy = 'wait for completions or make it deeper';
  throw new TransportError(
    'queue-full',
    `the ${queue} holds ${used} of ${depth} and cannot take ${posting}; ${remedy}`,
  );
}

/** Returns the total length. */
function checkSegments(segments: readonly Segment[], maxSegments: number): number {
  if (segments.length > maxSegments) {
    throw invalidArgument(`a request has ${segments.length} segments; raise the queue's maxSegments of ${maxSegments}`);
  }
  let total = 0;
  for (const { region, offset, length } of segments) {
    checkInteger("a segment's offset", offset, 0, region.length);
    total += checkInteger("a segment's length", length, 0, region.length - offset);
  }
  return total;
}

/** `used` is how many places of the queue are taken. */
export function checkReceives(requests: readonly ReceiveRequest[], used: number, size: QueueSize): void {
  checkRoom('receive queue', used, requests.length, size.depth);
  for (const { id, segments } of requests) {
    checkInteger("a request's id", id, 0, Number.MAX_SAFE_INTEGER);
    checkSegments(segments, size.maxSegments);
  }
}

export function checkSends(
  requests: readonly SendRequest[],
  used: number,
  size: QueueSize,
  limits: Capabilities,
): void {
  checkRoom('send queue', used, requests.length, size.depth);
  for (const request of requests) checkSend(request, size.maxSegments, limits);
}

function checkSend(request: SendRequest, maxSegments: number, limits: Capabilities): void {
  const { opcode, immediate } = request;
  checkInteger("a request's id", request.id, 0, Number.MAX_SAFE_INTEGER);
  const length = checkSegments(request.segments, maxSegments);
  checkInteger("a request's length", length, 0, limits.maxMessageBytes);
  if (opcode === 'send' || opcode === 'write') {
    if (immediate !== undefined) checkInteger('immediate', immediate, 0, MAX_UINT32);
  } else if (!fetchesData(opcode)) {
    throw invalidArgument(`opcode is ${opcode}; give send, write, read, compare-swap or fetch-add`);
  } else if (immediate !== undefined) {
    throw invalidArgument(`a ${opcode} cannot carry an immediate; only a send or write can`);
  }
  if (request.rows) {
    if (opcode !== 'write' || !limits.stridedWrites) {
      throw new TransportError('unsupported', `this device cannot do a ${opcode} in rows`);
    }
    checkRows(request.rows, length);
  }
  if (opcode === 'send') return;
  const address = checkInteger('remoteAddress', request.remoteAddress, 0, Number.MAX_SAFE_INTEGER);
  checkInteger('rkey', request.rkey, 0, MAX_UINT32);
  if (isAtomic(opcode)) checkAtomic(request, address, limits);
}

export function checkRows({ rowBytes, stride }: Partial<Rows>, byteLength: number): Rows {
  const width = checkInteger('rowBytes', rowBytes, 1, MAX_UINT32);
  if (byteLength % width !== 0) throw invalidArgument(`${byteLength} bytes are not whole rows of ${width}`);
  return { rowBytes: width, stride: checkInteger('stride', stride, width, MAX_UINT32) };
}

function checkAtomic(request: SendRequest, address: number, limits: Capabilities): void {
  const { opcode, segments } = request;
  checkAtomicOperands(request, address, limits);
  if (segments.length !== 1 || segments[0].length !== ATOMIC_BYTES) {
    throw invalidArgument(`a ${opcode} needs one segment of 8 bytes for the former value`);
  }
}

export function checkAtomicOperands(
  { opcode, compare, operand }: Pick<SendRequest, 'opcode' | 'compare' | 'operand'>,
  address: number,
  limits: Capabilities,
): void {
  if (!limits.atomics) throw new TransportError('unsupported', `this device cannot do ${opcode}`);
  if (address % ATOMIC_BYTES !== 0) throw invalidArgument(`a ${opcode}'s remoteAddress must be a multiple of 8`);
  if (typeof operand !== 'bigint') throw invalidArgument(`a ${opcode} needs a bigint operand`);
  if (opcode === 'compare-swap' && typeof compare !== 'bigint') {
    throw invalidArgument('a compare-swap needs a bigint to compare');
  }
}

const REACHABLE_FROM: Record<QueuePairState, readonly QueuePairState[]> = {
  reset: ['reset', 'init', 'ready-to-receive', 'ready-to-send', 'error'],
  init: ['reset', 'init'],
  'ready-to-receive': ['init'],
  'ready-to-send': ['ready-to-receive'],
  error: ['reset', 'init', 'ready-to-receive', 'ready-to-send', 'error'],
};

export function checkTransition(from: QueuePairState, to: QueuePairState): void {
  if (REACHABLE_FROM[to]?.includes(from)) return;
  const order = 'the order is reset, init, ready-to-receive, ready-to-send';
  throw new TransportError('invalid-state', `a queue pair cannot go from ${from} to ${to}; ${order}`);
}

export function checkCanSend(state: QueuePairState): void {
  if (state === 'ready-to-send' || state === 'error') return;
  throw new TransportError('invalid-state', `cannot post a send in state ${state}; connect the queue pair first`);
}

export function checkCanReceive(state: QueuePairState, usesSrq: boolean): void {
  if (usesSrq) throw invalidArgument('this queue pair uses a shared receive queue; post receives there');
  if (state !== 'reset') return;
  throw new TransportError('invalid-state', 'cannot post a receive in state reset; move the queue pair to init first');
}

export function resolvePath(path: PathAttributes): Required<PathAttributes> {
  checkInteger("the remote address's queuePairNumber", path.remote?.queuePairNumber, 0, MAX_UINT32);
  return {
    remote: path.remote,
    channel: path.channel,
    pathIndex: checkInteger('pathIndex', path.pathIndex ?? 0, 0, MAX_UINT32),
    serviceLevel: checkInteger('serviceLevel', path.serviceLevel ?? 0, 0, 15),
    minRnrTimer: checkInteger('minRnrTimer', path.minRnrTimer ?? 12, 0, 31),
  };
}

export function resolveRetry(retry: RetryAttributes): Required<RetryAttributes> {
  return {
    timeout: checkInteger('timeout', retry.timeout ?? 14, 0, 31),
    retryCount: checkInteger('retryCount', retry.retryCount ?? 7, 0, 7),
    rnrRetry: checkInteger('rnrRetry', retry.rnrRetry ?? 7, 0, 7),
  };
}
