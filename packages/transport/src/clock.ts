/** Time as one host sees it. Protocol code takes a clock and never reads the time itself, so it can be simulated. */
export interface Clock {
  readonly simulated: boolean;
  /** Milliseconds, with a fraction, since an arbitrary moment. Never goes backwards. */
  now(): number;
  setTimer(delayMs: number, callback: () => void, options?: TimerOptions): Timer;
  /**
   * Calls back when the present burst of work, promise continuations included, is over and before any time passes.
   * This is the moment to send whatever the burst has batched.
   */
  defer(callback: () => void): void;
  /** Keeps a simulated clock still until `work`, something real such as a file read, has settled. */
  hold<T>(work: Promise<T>): Promise<T>;
  /** Occupies this host's simulated processor, which delays what it does next. Real work takes its own time. */
  charge(durationMs: number): void;
}

export interface TimerOptions {
  /** A background timer, such as a heartbeat's, does not by itself keep the process or the simulation running. */
  background?: boolean;
}

export interface Timer {
  /** Harmless once the timer has fired. */
  cancel(): void;
}

/** `setTimeout` treats any longer delay as 1 ms. */
const MAX_DELAY_MS = 2 ** 31 - 1;

const settled = Promise.resolve();
const deferred: (() => void)[] = [];
let drainScheduled = false;

function drainDeferred(): void {
  let next = 0;
  try {
    while (next < deferred.length) deferred[next++]();
  } finally {
    deferred.splice(0, next);
    drainScheduled = false;
    if (deferred.length > 0) scheduleDrain(); // A callback threw; the others still get their turn.
  }
}

// A tick queued from inside a microtask runs once the microtask queue is empty, and still before any I/O.
const drainAfterMicrotasks = (): void => process.nextTick(drainDeferred);

function scheduleDrain(): void {
  drainScheduled = true;
  settled.then(drainAfterMicrotasks);
}

export const realClock: Clock = {
  simulated: false,
  now: () => performance.now(),
  setTimer(delayMs, callback, options) {
    const timeout = setTimeout(callback, Math.min(delayMs, MAX_DELAY_MS));
    if (options?.background) timeout.unref();
    return { cancel: () => clearTimeout(timeout) };
  },
  defer(callback) {
    deferred.push(callback);
    if (!drainScheduled) scheduleDrain();
  },
  hold: (work) => work,
  charge() {},
};
