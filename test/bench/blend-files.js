// How far the command's pictures of .blend files are from Cycles's, with no flags but size and samples.
//   node test/bench/blend-files.js FOLDER [SAMPLES] [NAME...]
// The folder keeps the files and the pictures, and Cycles's are not rendered again.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BLEND_FILES, buildBlendFiles, difference, renderWithCycles } from '../blender/compare.js';

const COMMAND = fileURLToPath(new URL('../../apps/cli/bin/rayfabric.js', import.meta.url));
const [WIDE, UPRIGHT] = [
  { width: 80, height: 50 },
  { width: 56, height: 70 },
];

const [folder, spp = '1024', ...names] = process.argv.slice(2);
mkdirSync(folder, { recursive: true });
for (const [name, file] of Object.entries(await buildBlendFiles(folder, names.length > 0 ? names : BLEND_FILES))) {
  const { width, height } = name === 'scatter' ? UPRIGHT : WIDE;
  for (const frame of name === 'animation' ? [undefined, 19] : [undefined]) {
    const stem = join(resolve(folder), frame ? `${name}-${frame}` : name);
    const [ours, theirs] = [`${stem}.exr`, `${stem}.cycles-${spp}.exr`];
    if (!existsSync(theirs)) await renderWithCycles(file, theirs, { width, height, spp, frame });
    const flags = ['--size', `${width}x${height}`, '--spp', spp, ...(frame ? ['--frames', `${frame}-${frame}`] : [])];
    execFileSync(process.execPath, [COMMAND, 'render', file, ...flags, '-o', ours], { stdio: 'ignore' });
    const { meanAbsolute, brightness } = await difference(ours, theirs);
    console.log(
      `${name} ${frame ?? ''}`.padEnd(14),
      `${(100 * meanAbsolute).toFixed(1)}% apart, ${brightness.toFixed(3)}× as bright`,
    );
  }
}
