// All waiting is on the device's own clock, so that the checks run unchanged in simulated time.
import assert from 'node:assert/strict';
import type { Clock } from '../clock.js';

/** Only catches a hang, so it is generous enough for an emulator on a busy machine. */
const PATIENCE_MS = 60_000;
const MAX_STEP_MS = 16;
/** How long to watch for something that must not happen. A slow machine can only miss a fault, not invent one. */
const WATCH_MS = 10;

export function pause(clock: Clock, ms = WATCH_MS): Promise<void> {
  return new Promise((resolve) => clock.setTimer(ms, resolve));
}

export async function until(clock: Clock, what: string, holds: () => boolean): Promise<void> {
  const deadlineMs = clock.now() + PATIENCE_MS;
  for (let stepMs = 1; !holds(); stepMs = Math.min(2 * stepMs, MAX_STEP_MS)) {
    assert(clock.now() < deadlineMs, `gave up waiting for ${what}`);
    await pause(clock, stepMs);
  }
}
