import { formatSeconds } from './units.js';

const BAR_CELLS = 30;
const REDRAW_MS = 100;
/** A log gets a line at most this often, and only for another twentieth of the work. */
const LOG_MS = 2000;
const LOG_STEP = 0.05;

/** Redrawn in place on a terminal; a few plain lines when piped or with NO_COLOR. */
export class ProgressBar {
  private readonly inPlace = Boolean(process.stderr.isTTY) && !process.env.NO_COLOR;
  /** The first report, so that start-up and resumed work do not count towards the rate. */
  private first?: { ms: number; fraction: number };
  private drawn = { ms: performance.now(), fraction: 0 };

  update(fraction: number, detail = ''): void {
    const ms = performance.now();
    this.first ??= { ms, fraction };
    if (fraction >= 1 || ms - this.drawn.ms < (this.inPlace ? REDRAW_MS : LOG_MS)) return;
    if (!this.inPlace && fraction - this.drawn.fraction < LOG_STEP) return;
    this.drawn = { ms, fraction };
    const secondsLeft = ((1 - fraction) * (ms - this.first.ms)) / (fraction - this.first.fraction) / 1000;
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
