import { readFile } from 'node:fs/promises';
import { loadDenoiser } from '@rayfabric/film';
import { render } from '@rayfabric/library';
import { listDevices } from '@rayfabric/transport';
import { Command } from 'commander';
import { rdmaObstacle } from '../rdma.js';
import { print, printJson } from '../terminal/output.js';
import { formatBytes } from '../terminal/units.js';

interface Finding {
  check: string;
  ok: boolean;
  detail: string;
}

/** Scenes are pinned whole while they are sent. */
const AMPLE_MEMLOCK_BYTES = 4 * 2 ** 30;

/** Each gives what it found, or throws what is wrong and how to mend it. Only the kernel is needed for rendering. */
const CHECKS: Record<string, () => Promise<string>> = {
  kernel: checkKernel,
  rdma: checkRdma,
  memlock: checkMemlock,
  denoiser: () => loadDenoiser().then(() => 'Open Image Denoise loads'),
};

export function doctorCommand(): Command {
  return new Command('doctor')
    .description('Check the kernel, RDMA devices, the memlock limit and the denoiser.')
    .option('--json', 'print one JSON object on stdout')
    .addHelpText('after', '\nExample:\n  srun -N 8 --label rayfabric doctor')
    .action(run);
}

async function run({ json }: { json?: boolean }): Promise<void> {
  const findings: Finding[] = [];
  for (const [check, examine] of Object.entries(CHECKS)) {
    findings.push(
      await examine().then(
        (detail) => ({ check, ok: true, detail }),
        (error: Error) => ({ check, ok: false, detail: error.message }),
      ),
    );
  }
  if (json) printJson({ checks: findings });
  else for (const { check, ok, detail } of findings) print(`${check.padEnd(9)} ${ok ? 'ok' : 'no'}  ${detail}\n`);
  if (!findings[0].ok) process.exitCode = 1;
}

/** A convex Lambert surface under a uniform sky of 1 has exactly its own albedo as radiance. */
async function checkKernel(): Promise<string> {
  const { Color, Mesh, MeshLambertMaterial, PlaneGeometry } = await import('three');
  const albedo = 0.5;
  const wall = new Mesh(
    new PlaneGeometry(10, 10),
    new MeshLambertMaterial({ color: new Color(albedo, albedo, albedo) }),
  );
  const view = { lookFrom: [0, 0, 1], lookAt: [0, 0, 0], env: [1, 1, 1] } as const;
  const [red] = (await render(wall, undefined, { ...view, width: 1, height: 1, spp: 1024, threads: 1 })).toFloats();
  if (!(Math.abs(red / albedo - 1) < 0.02))
    throw new Error(`a test render gave ${red} where ${albedo} is right; reinstall rayfabric`);
  return `WebAssembly SIMD and threads give the right answer on Node ${process.versions.node}`;
}

async function checkRdma(): Promise<string> {
  const obstacle = await rdmaObstacle();
  if (obstacle) throw new Error(obstacle);
  const ports = listDevices().flatMap(({ name, ports }) =>
    ports.map(({ port, linkLayer, active }) => `${name} port ${port} (${linkLayer}, ${active ? 'active' : 'down'})`),
  );
  return ports.join(', ');
}

async function checkMemlock(): Promise<string> {
  if (process.platform !== 'linux') return 'matters only to --transport verbs, on Linux';
  const limit = /^Max locked memory\s+(\S+)/m.exec(await readFile('/proc/self/limits', 'utf8'))?.[1];
  if (limit === 'unlimited') return limit;
  if (Number(limit) >= AMPLE_MEMLOCK_BYTES) return formatBytes(Number(limit));
  throw new Error(
    `${formatBytes(Number(limit))} is little for --transport verbs, which pins the scene; use \`ulimit -l unlimited\`, or set memlock in /etc/security/limits.conf`,
  );
}
