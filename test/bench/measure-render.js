import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const RAYFABRIC = fileURLToPath(new URL('../../apps/cli/bin/rayfabric.js', import.meta.url));
const REPORT_PEAK = 'data:text/javascript,process.on("exit",()=>console.log("@"+process.resourceUsage().maxRSS))';

/** @typedef {{ loadSeconds: number, samplingSeconds: number, wholeSeconds: number, peakBytes: number }} Run */

/**
 * Runs the built command in a process of its own. `peakBytes` leaves out any processes that it starts.
 *
 * @param {string} scene
 * @param {string} output
 * @param {Record<string, string | number>} flags
 * @returns {Promise<Run>}
 */
export async function measureRender(scene, output, flags) {
  const options = Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const args = ['--import', REPORT_PEAK, RAYFABRIC, 'render', scene, '-o', output, '--json', ...options];
  const start = performance.now();
  const { stdout: printed } = await promisify(execFile)(process.execPath, args);
  const wholeSeconds = (performance.now() - start) / 1000;
  const { seconds } = JSON.parse(printed.replace(/^@\d+$/gm, ''));
  const peakBytes = 1024 * Number(printed.match(/(?<=^@)\d+$/gm)?.at(-1));
  return { loadSeconds: seconds.load, samplingSeconds: seconds.render, wholeSeconds, peakBytes };
}
