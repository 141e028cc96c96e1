import { hasFailedOn, type Job, powerOf, type ScheduledEngine, type ScheduledFrame, threadsFor } from './state.js';
import { samplesIn, type Task } from './tile-queue.js';
import type { Fleet } from './tile-size.js';

/** Errors in a row after which an engine is taken to be broken. */
const SUSPECT_AFTER = 3;
/** With fewer tiles than this left for each thread, three costly neighbours on one thread would outlast the frame. */
const ROUNDS_FOR_A_SPARE = 8;

/** Takes the job of this frame that the engine should have next, if it should have one. */
export function nextJob(
  frame: ScheduledFrame,
  engine: ScheduledEngine,
  fleet: Fleet,
  lastFrame: boolean,
): Job | undefined {
  if (isFull(frame, engine, Number.POSITIVE_INFINITY) || !mayWorkOn(frame, engine)) return undefined;

  // A task that failed goes back to the same engine only when no other can try it.
  const retry = frame.retries.findIndex(
    (job) =>
      !hasFailedOn(job, engine) ||
      [...frame.ready].every((other) => hasFailedOn(job, other) || !mayWorkOn(frame, other)),
  );
  if (retry >= 0) return frame.retries.splice(retry, 1)[0];

  const isWanted = (next: Task): boolean => {
    const tasksAtOnce = fleet.power / (threadsFor(next, engine) * engine.speed);
    return !lastFrame || !isFull(frame, engine, frame.queue.untakenSamples / (samplesIn(next) * tasksAtOnce));
  };
  const task = frame.queue.take(fleet, powerOf(engine), isWanted, engine.nodeId);
  return task && { task, frame, leases: [], failedOn: [] };
}

/** Whether an engine holds all that it may, while this many tiles are left for each thread of the fleet. */
function isFull({ tilesInFlight }: ScheduledFrame, engine: ScheduledEngine, roundsLeft: number): boolean {
  const { threads, leasedThreads } = engine;
  // The last round of tiles goes to threads as they come free, and does not queue behind a tile that may run long.
  if (roundsLeft <= 1) return leasedThreads >= threads;
  if (tilesInFlight !== undefined) return leasedThreads >= tilesInFlight * threads;
  return leasedThreads >= 2 * threads + (roundsLeft > ROUNDS_FOR_A_SPARE ? 1 : 0);
}

/** A broken engine fails tiles as fast as it gets them, so it is left out while there is a sound one. */
export function mayWorkOn(frame: ScheduledFrame, engine: ScheduledEngine): boolean {
  return frame.ready.has(engine) && (!isSuspect(engine) || [...frame.ready].every(isSuspect));
}

const isSuspect = (engine: ScheduledEngine): boolean => engine.failuresInARow >= SUSPECT_AFTER;
