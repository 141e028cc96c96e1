import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

// Timeouts only catch hangs: speed is measured by the benchmarks, never by a test.
const MINUTE_MS = 60_000;
// Tests start threads and processes of their own.
const MAX_WORKERS = 4;
// Built packages load as Node would load them, so that a test and the threads that it starts see the same code.
const server = { deps: { external: [/\/(dist|bundle)\//] } };

/** Vitest starts with the largest files. These are small and slow, and would be left running alone at the end. */
const SLOWEST = /system\/(softroce|gpu)\.test\./;

class SlowestFirst extends BaseSequencer {
  async sort(files) {
    const isSlow = ({ moduleId }) => SLOWEST.test(moduleId);
    return (await super.sort(files)).toSorted((a, b) => isSlow(b) - isSlow(a));
  }
}

const project = (name, include, timeoutMs) => ({
  test: { name, include, server, testTimeout: timeoutMs, hookTimeout: timeoutMs, execArgv: ['--expose-gc'] },
});

export default defineConfig({
  test: {
    maxWorkers: Math.min(availableParallelism(), MAX_WORKERS),
    sequence: { sequencer: SlowestFirst },
    projects: [
      project('unit', ['{apps,packages}/*/test/**/*.test.{js,ts}', 'test/{,released/}*.test.{js,ts}'], 2 * MINUTE_MS),
      project('system', ['test/system/**/*.test.{js,ts}'], 10 * MINUTE_MS),
    ],
  },
});
