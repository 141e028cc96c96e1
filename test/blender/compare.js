// Builds the .blend files of build.py, and renders them with Cycles and with the command.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { loadTexture } from 'rayfabric';

export const BLEND_FILES = ['product', 'interior', 'glassware', 'scatter', 'animation'];

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

/** Runs one of this folder's scripts, or any other by its absolute path, in the Blender that the command would use. */
export function runInBlender(script, args, file) {
  const flags = ['--background', '--factory-startup', '--disable-autoexec', '--python-exit-code', '1'];
  const opened = file ? [file] : [];
  const program = process.env.RAYFABRIC_BLENDER || 'blender';
  return promisify(execFile)(program, [...flags, ...opened, '--python', beside(script), '--', ...args.map(String)], {
    maxBuffer: 2 ** 28,
  });
}

export async function buildBlendFiles(folder, names) {
  await runInBlender('build.py', [folder, ...names]);
  return Object.fromEntries(names.map((name) => [name, join(folder, `${name}.blend`)]));
}

export function renderWithCycles(file, output, { width, height, spp, frame }) {
  return runInBlender('cycles.py', [output, width, height, spp, ...(frame === undefined ? [] : [frame])], file);
}

/** The mean absolute difference of two EXR files' linear colours, and the ratio of their means, both to the second's mean. */
export async function difference(path, referencePath) {
  const [ours, theirs] = await Promise.all([path, referencePath].map(async (p) => (await loadTexture(p)).image.data));
  if (ours.length !== theirs.length) throw new Error(`${path} and ${referencePath} differ in size`);
  let [apart, sum, referenceSum] = [0, 0, 0];
  for (let i = 0; i < ours.length; i++) {
    if (i % 4 === 3) continue;
    apart += Math.abs(ours[i] - theirs[i]);
    sum += ours[i];
    referenceSum += theirs[i];
  }
  return { meanAbsolute: apart / referenceSum, brightness: sum / referenceSum };
}
