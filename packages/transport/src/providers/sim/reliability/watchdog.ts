import { Alarm, type Timeline } from '../../../fabric/network/timeline.js';

const FIRST_PROBE_NS = 100_000;
const MIN_PROBE_NS = 20_000;
/** The weight of a new sample in the smoothed round trip, as in TCP. */
const SAMPLE_WEIGHT = 1 / 8;

export interface WatchdogHooks {
  /** The peer has been silent for a few round trips. Comes at doubling intervals. Without it, only timeouts come. */
  readonly onQuiet?: () => void;
  /** The peer has been silent for another of the queue pair's timeouts. */
  readonly onTimeout: (timeoutsInARow: number) => void;
}

/** Times the silence of a peer that owes an answer. */
export class Watchdog {
  /** Infinity turns the watchdog off. */
  timeoutNs = Infinity;
  private readonly alarm: Alarm;
  private deadlineNs = Infinity;
  private timeoutsInARow = 0;
  private roundTripNs = 0;
  private patienceNs = FIRST_PROBE_NS;

  constructor(
    private readonly timeline: Timeline,
    private readonly hooks: WatchdogHooks,
  ) {
    this.alarm = new Alarm(timeline, () => this.onAlarm());
  }

  /** Something has been sent that needs an answer. */
  expect(): void {
    if (this.timeoutNs === Infinity) return;
    const { nowNs } = this.timeline;
    if (this.deadlineNs === Infinity) this.deadlineNs = nowNs + this.timeoutNs;
    this.alarm.set(this.hooks.onQuiet ? Math.min(this.deadlineNs, nowNs + this.patienceNs) : this.deadlineNs);
  }

  /** The peer has answered. Call `expect` again if it still owes something. */
  disarm(): void {
    this.alarm.cancel();
    this.deadlineNs = Infinity;
    this.timeoutsInARow = 0;
    this.patienceNs = this.roundTripNs === 0 ? FIRST_PROBE_NS : MIN_PROBE_NS + 2 * this.roundTripNs;
  }

  measure(roundTripNs: number): void {
    this.roundTripNs += (roundTripNs - this.roundTripNs) * (this.roundTripNs === 0 ? 1 : SAMPLE_WEIGHT);
  }

  private onAlarm(): void {
    const timedOut = this.timeline.nowNs >= this.deadlineNs;
    if (timedOut) this.deadlineNs = Infinity;
    this.patienceNs = Math.min(2 * this.patienceNs, this.timeoutNs);
    this.expect();
    if (timedOut) this.hooks.onTimeout(++this.timeoutsInARow);
    else this.hooks.onQuiet?.();
  }
}
