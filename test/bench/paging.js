// Speed with memory for a quarter of a scene, beside its resident speed: node test/bench/paging.js [ROUNDS] [SPP]
// The scenes are as large as can also be resident. It needs 10 GB in the temporary folder.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { writeScan, writeTerrain } from './large-models.js';

const RAYFABRIC = fileURLToPath(new URL('../../apps/cli/bin/rayfabric.js', import.meta.url));
const [rounds = 3, spp = 16] = process.argv.slice(2).map(Number);
const folder = mkdtempSync(join(tmpdir(), 'rayfabric-paging-'));
const output = join(folder, 'a.exr');

/** @type {(scene: string, ...flags: (string | number)[]) => any} */
function render(scene, ...flags) {
  const args = [RAYFABRIC, 'render', scene, '--cache', folder, '--guiding', 'off', '-o', output, '--json', ...flags];
  return JSON.parse(execFileSync(process.execPath, args.map(String), { encoding: 'utf8', stdio: 'pipe' }));
}

/** @type {(values: number[]) => number} */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** @type {(name: string, scene: string, frame: (string | number)[]) => object} */
function compare(name, scene, frame) {
  // The one simulated node is sent the whole scene, and so tells its size.
  const bytes = render(scene, '--size', '8x8', '--spp', 1).nodes[0].bytesReceived;
  const runs = Array.from({ length: rounds }, () => {
    const resident = render(scene, ...frame);
    const picture = readFileSync(output);
    const paged = render(scene, ...frame, '--memory', Math.round(bytes / 4));
    if (resident.paging.misses > 0 || paged.paging.misses === 0) throw new Error(`${name} was paged in the wrong run`);
    if (!picture.equals(readFileSync(output))) throw new Error(`${name} has other pixels when it is paged`);
    return { resident: resident.seconds.render, paged: paged.seconds.render, ...paged.paging };
  });
  return {
    scene: name,
    MiB: Math.round(bytes / 2 ** 20),
    'resident, s': median(runs.map(({ resident }) => resident)).toFixed(1),
    'paged, s': median(runs.map(({ paged }) => paged)).toFixed(1),
    speed: median(runs.map(({ resident, paged }) => resident / paged)).toFixed(2),
    'page faults': median(runs.map(({ misses }) => misses)),
  };
}

try {
  const [terrain, scan] = ['terrain.ply', 'scan.gltf'].map((name) => join(folder, name));
  writeTerrain(terrain, { triangles: 3e7 });
  await writeScan(scan, { textures: 9 });
  const mirrors = fileURLToPath(new URL('./mirror-room.js', import.meta.url));
  console.table([
    compare('terrain', terrain, ['--size', '1920x1080', '--spp', spp]),
    compare('scan', scan, ['--size', '1920x1080', '--spp', spp]),
    compare('mirror room', mirrors, ['--size', '160x90', '--spp', spp]),
  ]);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
