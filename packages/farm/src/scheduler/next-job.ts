import type { Job, ScheduledFrame, ScheduledNode } from './state.js';
import { samplesIn } from './tile-queue.js';

/** Errors in a row after which a node is taken to be broken. */
const SUSPECT_AFTER = 3;
/** With fewer tiles than this left for each thread, three costly neighbours on one thread would outlast the frame. */
const ROUNDS_FOR_A_SPARE = 8;

/** Takes the job of this frame that the node should have next, if it should have one. */
export function nextJob(
  frame: ScheduledFrame,
  node: ScheduledNode,
  threads: number,
  lastFrame: boolean,
): Job | undefined {
  if (node.leases.size >= windowOf(frame, node, Number.POSITIVE_INFINITY) || !mayWorkOn(frame, node)) return undefined;

  // A task that failed goes back to the same node only when no other can try it.
  const retry = frame.retries.findIndex(
    ({ failedOn }) =>
      !failedOn.includes(node.id) ||
      [...frame.ready].every((other) => failedOn.includes(other.id) || !mayWorkOn(frame, other)),
  );
  if (retry >= 0) return frame.retries.splice(retry, 1)[0];

  const task = frame.queue.peek(0, threads);
  if (!task) return undefined;
  const roundsLeft = frame.queue.untakenSamples / (samplesIn(task) * threads);
  if (lastFrame && node.leases.size >= windowOf(frame, node, roundsLeft)) return undefined;
  frame.queue.take(threads);
  return { task, frame, leases: [], failedOn: [] };
}

/** The most leases that a node may hold, while this many tiles are left for each thread of the fleet. */
function windowOf({ tilesInFlight }: ScheduledFrame, { threads }: ScheduledNode, roundsLeft: number): number {
  // The last round of tiles goes to threads as they come free, and does not queue behind a tile that may run long.
  if (roundsLeft <= 1) return threads;
  if (tilesInFlight !== undefined) return tilesInFlight * threads;
  return 2 * threads + (roundsLeft > ROUNDS_FOR_A_SPARE ? 1 : 0);
}

/** A broken machine fails tiles as fast as it gets them, so it is left out while there is a sound one. */
export function mayWorkOn(frame: ScheduledFrame, node: ScheduledNode): boolean {
  return frame.ready.has(node) && (!isSuspect(node) || [...frame.ready].every(isSuspect));
}

const isSuspect = (node: ScheduledNode): boolean => node.failuresInARow >= SUSPECT_AFTER;
