import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const RAYFABRIC = fileURLToPath(new URL('../../apps/cli/bin/rayfabric.js', import.meta.url));
const REPORT_USAGE =
  'data:text/javascript,process.on("exit",()=>console.log("@"+JSON.stringify(process.resourceUsage())))';

/** @typedef {{ loadSeconds: number, samplingSeconds: number, wholeSeconds: number, cpuSeconds: number, peakBytes: number }} Run */

/**
 * Runs the built command in a process of its own. `cpuSeconds` and `peakBytes` leave out any processes that it starts.
 *
 * @param {string} scene
 * @param {string} output
 * @param {Record<string, string | number>} flags
 * @returns {Promise<Run>}
 */
export async function measureRender(scene, output, flags) {
  const options = Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const args = ['--import', REPORT_USAGE, RAYFABRIC, 'render', scene, '-o', output, '--json', ...options];
  const start = performance.now();
  const { stdout: printed } = await promisify(execFile)(process.execPath, args);
  const wholeSeconds = (performance.now() - start) / 1000;
  const { seconds } = JSON.parse(printed.replace(/^@.*$/gm, ''));
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(printed.match(/(?<=^@).*$/gm)?.at(-1) ?? '');
  const cpuSeconds = (userCPUTime + systemCPUTime) / 1e6;
  return {
    loadSeconds: seconds.load,
    samplingSeconds: seconds.render,
    wholeSeconds,
    cpuSeconds,
    peakBytes: 1024 * maxRSS,
  };
}
