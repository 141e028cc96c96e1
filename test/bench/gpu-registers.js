// node test/bench/gpu-registers.js: the registers, stack and spills of the GPU program for an H100, with no GPU at hand.
// It needs clang, libclc and ptxas. NVIDIA's driver has a front end of its own, so its figures will differ somewhat.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const SOURCE = process.argv[2] ?? fileURLToPath(new URL('../../packages/tracer/dist/gpu/kernel.cl', import.meta.url));
const CLANG_FLAGS = [
  ...['-x', 'cl', '-cl-std=CL1.2', '-cl-fp32-correctly-rounded-divide-sqrt', '-O3', '-w', '-S'],
  ...['-target', 'nvptx64--nvidiacl', '-march=sm_80', '-Xclang', '-finclude-default-header'],
  ...['-Xclang', '-mlink-builtin-bitcode', '-Xclang', '/usr/lib/clc/nvptx64--nvidiacl.bc'],
];

const folder = mkdtempSync(join(tmpdir(), 'rayfabric-'));
try {
  execFileSync('clang', [...CLANG_FLAGS, SOURCE, '-o', 'kernel.ptx'], { cwd: folder });
  const { status, stderr } = spawnSync('ptxas', ['-v', '-arch=sm_90', 'kernel.ptx'], { cwd: folder, encoding: 'utf8' });
  if (status !== 0) throw new Error(`ptxas failed:\n${stderr}`);
  const all = (pattern) => Array.from(stderr.matchAll(pattern), ([, number]) => Number(number));
  const [registers] = all(/Used (\d+) registers/g);
  const [stackBytes] = all(/(\d+) bytes cumulative stack/g);
  const spillBytes = all(/(\d+) bytes spill stores/g).reduce((sum, bytes) => sum + bytes);
  console.log(JSON.stringify({ registers, stackBytes, spillBytes }));
} finally {
  rmSync(folder, { recursive: true });
}
