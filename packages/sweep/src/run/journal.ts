import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { cannotSave } from '../output.js';
import { isCompleted, type Result } from '../results.js';
import type { Settings } from '../settings.js';

const JOURNAL_VERSION = 1;

/** The finished runs of a sweep that is under way, one to a line, so that the same command can carry on from them. */
export class Journal {
  private readonly results = new Map<string, Result>();

  /** `inputsOf` gives all that decides a run's result besides its settings. Other runs' lines go unused. */
  constructor(
    private readonly path: string,
    private readonly inputsOf: (settings: Settings) => unknown,
  ) {
    for (const line of existsSync(path) ? readFileSync(path, 'utf8').split('\n') : []) {
      try {
        const { key, result } = JSON.parse(line);
        this.results.set(key, result);
      } catch {
        // A line that a kill cut short costs only its own run.
      }
    }
  }

  find(settings: Settings): Result | undefined {
    return this.results.get(this.keyOf(settings));
  }

  add(result: Result): void {
    const key = this.keyOf(result.settings);
    this.results.set(key, result);
    // A failure may be the machine's, such as a worker that never came, so the next attempt runs it again.
    if (!isCompleted(result)) return;
    try {
      appendFileSync(this.path, `\n${JSON.stringify({ key, result })}`);
    } catch (error) {
      throw cannotSave(this.path, error);
    }
  }

  delete(): void {
    rmSync(this.path, { force: true });
  }

  private keyOf(settings: Settings): string {
    const decisive = [JOURNAL_VERSION, this.inputsOf(settings), Object.entries(settings).sort()];
    return createHash('sha256').update(JSON.stringify(decisive)).digest('hex');
  }
}
