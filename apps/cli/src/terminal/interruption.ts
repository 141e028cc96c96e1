import { constants } from 'node:os';

export class Interrupted extends Error {
  override readonly name = 'Interrupted';
  /** What a shell reports for a process that the signal ended. */
  readonly exitCode: number;

  constructor(
    readonly signal: NodeJS.Signals,
    advice?: string,
  ) {
    super([`Stopped by ${signal}.`, advice].filter(Boolean).join(' '));
    this.exitCode = 128 + constants.signals[signal];
  }
}

/** Whatever is still going on this long after Ctrl-C is cut short. Every stored format survives that. */
const GRACE_MS = 1700;

/** Aborts on Ctrl-C or SIGTERM, so that a command can save its work. The same signal again ends it at once. */
export function interruption(advice?: string): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.once(signal, () => controller.abort(new Interrupted(signal, advice)));
  }
  process.once('SIGINT', () => setTimeout(() => process.kill(process.pid, 'SIGINT'), GRACE_MS).unref());
  return controller.signal;
}
