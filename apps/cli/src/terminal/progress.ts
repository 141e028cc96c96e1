import { formatSeconds } from './units.js';

const BAR_CELLS = 30;
const REDRAW_MS = 100;
/** A log gets a line at most this often, and only for another twentieth of the work. */
const LOG_MS = 2000;
const LOG_STEP = 0.05;

/** Redrawn in place on a terminal; a few plain lines when piped or with NO_COLOR. */
export class ProgressBar {
  private readonly inPlace = Boolean(process.stderr.isTTY) && !process.env.NO_COLOR;
  /** Where the rate is measured from: `start`, or else the first report. */
  private first?: { ms: number; fraction: number };
  private skipped = 0;
  private drawn = { ms: performance.now(), fraction: 0 };

  /** The work begins now. */
  start(): void {
    this.first = { ms: performance.now(), fraction: 0 };
  }

  /** This much of the whole was found finished, so it says nothing of the rate. */
  skip(fraction: number): void {
    this.skipped += fraction;
  }

  /** `fraction` includes what was skipped. */
  update(fraction: number, detail = ''): void {
    const ms = performance.now();
    this.first ??= { ms, fraction };
    if (fraction >= 1 || ms - this.drawn.ms < (this.inPlace ? REDRAW_MS : LOG_MS)) return;
    if (!this.inPlace && fraction - this.drawn.fraction < LOG_STEP) return;
    this.drawn = { ms, fraction };
    const worked = Math.max(0, fraction - this.first.fraction - this.skipped);
    const secondsLeft = ((1 - fraction) * (ms - this.first.ms)) / worked / 1000;
    const left = Number.isFinite(secondsLeft) ? `${formatSeconds(Math.ceil(secondsLeft))} left` : '';
    this.draw(fraction, [left, detail], !this.inPlace);
  }

  finish(detail = ''): void {
    this.draw(1, [detail], true);
  }

  private draw(fraction: number, details: string[], endLine: boolean): void {
    const [full, empty] = this.inPlace ? '█░' : '#-';
    const bar = full.repeat(Math.floor(fraction * BAR_CELLS)).padEnd(BAR_CELLS, empty);
    const line = [`[${bar}] ${String(Math.floor(100 * fraction)).padStart(3)}%`, ...details.filter(Boolean)].join('  ');
    // A line that wrapped could not be redrawn.
    const shown = this.inPlace ? `\r\x1b[K${line.slice(0, (process.stderr.columns || 80) - 1)}` : line;
    process.stderr.write(endLine ? `${shown}\n` : shown);
  }
}
