import { setText } from './dom.js';

const MAX_SAMPLES = 60;
const MAX_PENDING_INPUTS = 1000;
const RATE_WINDOW_MS = 1500;
/** Figures that change more often cannot be read. */
const REFRESH_MS = 250;

/** Measures and shows how the picture follows the user: pictures a second, and the median time from input to picture. */
export class LatencyMeter {
  private pending: { input: number; ms: number }[] = [];
  private latenciesMs: number[] = [];
  private shownMs: number[] = [];
  private refreshedMs = -Infinity;

  inputSent(input: number, ms: number): void {
    if (this.pending.length < MAX_PENDING_INPUTS) this.pending.push({ input, ms });
  }

  /** An input that had no picture of its own waited for the first that came after it. */
  pictureShown(input: number): void {
    const nowMs = performance.now();
    const answered = this.pending.filter((sent) => sent.input <= input);
    if (answered.length === 0) return;
    this.pending = this.pending.slice(answered.length);
    this.latenciesMs = [...this.latenciesMs, ...answered.map(({ ms }) => nowMs - ms)].slice(-MAX_SAMPLES);
    // A pause between two gestures is not a slow frame.
    const isNewGesture = answered[0].ms - (this.shownMs.at(-1) ?? 0) > REFRESH_MS;
    this.shownMs = isNewGesture
      ? []
      : this.shownMs.filter((ms, i, all) => nowMs - ms < RATE_WINDOW_MS || i === all.length - 1);
    this.shownMs.push(nowMs);
    if (nowMs - this.refreshedMs >= REFRESH_MS) this.refresh(nowMs);
  }

  private refresh(nowMs: number): void {
    const { shownMs, latenciesMs } = this;
    this.refreshedMs = nowMs;
    setText('latency', latenciesMs.toSorted((a, b) => a - b)[latenciesMs.length >> 1].toFixed(0));
    if (shownMs.length > 1) setText('fps', ((1000 * (shownMs.length - 1)) / (nowMs - shownMs[0])).toFixed(0));
  }
}
