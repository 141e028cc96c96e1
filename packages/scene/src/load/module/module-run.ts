import { AsyncLocalStorage } from 'node:async_hooks';
import { dirname, join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { isPastLimit, messageOf } from '../../errors.js';
import { locate } from '../locate.js';
import type { SceneFile } from '../scene-file.js';

export interface LoadCallbacks<T> {
  onLoad?(result: T): unknown;
  onError?(error: unknown): unknown;
}

const current = new AsyncLocalStorage<ModuleRun | undefined>();
let activeRuns = 0;

/** One run of a scene module's code, with the loads that it starts through three's loaders. */
export class ModuleRun {
  private readonly loads: Promise<unknown>[] = [];
  private readonly failures: unknown[] = [];
  private readonly warnings: string[] = [];

  constructor(readonly file: SceneFile) {}

  /** The run that the calling code belongs to. */
  static current(): ModuleRun | undefined {
    return current.getStore();
  }

  /** Runs the module's code, and then waits for its loads and for those that their callbacks start. */
  async complete<T>(code: () => Promise<T>): Promise<T> {
    activeRuns++;
    try {
      const result = await current.run(this, code);
      while (this.loads.length > 0) {
        await Promise.all(this.loads.splice(0));
        // Code that awaited a load may start another.
        await setImmediate();
      }
      if (this.failures.length > 0) throw this.failures[0];
      for (const warning of this.warnings) this.file.warn(warning);
      return result;
    } finally {
      // While it is on, Node 20 slows every promise in the thread.
      if (--activeRuns === 0) current.disable();
    }
  }

  /**
   * Starts a load, and calls back as three does. A failure stops the scene unless there is an `onError`. Then it is a
   * warning, since most handlers only log.
   */
  load<T>(start: () => T | Promise<T>, { onLoad, onError }: LoadCallbacks<T>): void {
    const failed = (error: unknown): unknown => {
      if (!onError || isPastLimit(error)) throw error;
      this.warnings.push(`${this.file.path} could not load a file: ${messageOf(error)}`);
      return onError(error);
    };
    // Our own readers use three's loaders as they are.
    const loaded = current.run(undefined, async () => start());
    this.loads.push(loaded.then(onLoad, failed).catch((error) => this.failures.push(error)));
  }

  /** The file behind a URL. A page's URLs start from its own folder or `public`, and its code is often one level down. */
  locate(url: string): string {
    const folder = dirname(resolve(this.file.path));
    const roots = [folder, dirname(folder)].flatMap((root) => [root, join(root, 'public')]);
    return locate(roots, url.replace(/\?.*$/, ''));
  }

  /** What `InputFiles` takes: a data URI as it is, or a file's full path. */
  referenceOf(url: string): string {
    return /^data:/i.test(url) ? url : this.locate(url);
  }
}
