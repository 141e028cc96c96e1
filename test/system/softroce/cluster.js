// What a first run on a cluster meets, and a view, on the guest's real RDMA stack.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { listDevices } from '@rayfabric/transport';
import { MiB, tool, until } from './support.js';

const inRoot = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
const RAYFABRIC = [process.execPath, inRoot('apps/cli/bin/rayfabric.js')];
const TINY = ['--size', '16x12', '--spp', '1', '--threads', '1', '-o', 'a.exr', '--json'];

function run([program, ...args], cwd, env) {
  const options = { cwd, env: { ...process.env, RAYFABRIC_CACHE: cwd, ...env } };
  return new Promise((resolve) =>
    execFile(program, args, options, (error, stdout, stderr) => resolve({ status: error?.code ?? 0, stdout, stderr })),
  );
}

/** Two ranks of one launch. Each sees only one of the guest's two devices, which are on networks that do not meet. */
async function unreachableRanks(flags) {
  const cwd = mkdtempSync(join(tmpdir(), 'rayfabric-'));
  writeFileSync(join(cwd, 'a.obj'), 'v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n');
  const hideOthers =
    'mkdir -p /tmp/all; mount --bind /dev/infiniband /tmp/all; mount -t tmpfs none /dev/infiniband; cp -a /tmp/all/$0 /dev/infiniband; exec "$@"';
  const files = readdirSync('/dev/infiniband').filter((name) => name.startsWith('uverbs'));
  const [leader] = await Promise.all(
    files.map((file, rank) =>
      run(
        [
          'unshare',
          '--mount',
          'sh',
          '-ec',
          hideOthers,
          file,
          ...RAYFABRIC,
          'render',
          'a.obj',
          ...TINY,
          '--nodes',
          '0',
          ...flags,
        ],
        cwd,
        {
          OMPI_COMM_WORLD_RANK: rank,
          OMPI_COMM_WORLD_SIZE: 2,
        },
      ),
    ),
  );
  return leader;
}

const TEXTURED = `
  import { DataTexture, Mesh, MeshBasicMaterial, PlaneGeometry } from 'three';
  const map = new DataTexture(new Uint8Array(4 * 2048 ** 2).fill(255), 2048, 2048);
  export default new Mesh(new PlaneGeometry(), new MeshBasicMaterial({ map }));`;

export const cluster = {
  async 'a view over verbs sharpens to the picture that render gives'() {
    const { openFarm } = await import('rayfabric');
    const farm = await openFarm({ transport: 'verbs', nodes: 2, threads: 2, width: 64, height: 48, spp: 2 });
    try {
      const view = await farm.open(inRoot('scenes/cornell.js'));
      view.set({ lookFrom: [0.3, 1.2, 3], lookAt: [0, 1, 0] });
      for await (const { final, pixels } of view.frames()) {
        if (final) return assert.deepEqual(pixels, (await view.render()).toBytes());
      }
    } finally {
      await farm.close();
    }
  },

  async 'a 16 MiB texture is delivered under a locked-memory limit of 8 MiB'() {
    const cwd = mkdtempSync(join(tmpdir(), 'rayfabric-'));
    writeFileSync(join(cwd, 'a.mjs'), TEXTURED);
    // Root may lock any amount only by this capability.
    const limited = ['prlimit', `--memlock=${8 * MiB}`, 'setpriv', '--bounding-set=-ipc_lock'];
    const { status, stdout, stderr } = await run(
      [...limited, ...RAYFABRIC, 'render', 'a.mjs', ...TINY, '--transport', 'verbs'],
      cwd,
    );
    assert.equal(status, 0, stderr);
    assert(JSON.parse(stdout).nodes[0].bytesReceived > 16 * MiB);
  },

  async 'ranks that cannot reach each other use tcp and say why, unless verbs was asked for'() {
    tool('ip link add apart type dummy');
    tool('ip address add 203.0.113.1/24 dev apart');
    tool('ip link set apart up');
    tool('rdma link add rxe1 type rxe netdev apart');
    await until(() => listDevices()[1].ports[0].gids.length > 1);
    try {
      const [chosen, asked] = [await unreachableRanks([]), await unreachableRanks(['--transport', 'verbs'])];
      assert.match(
        chosen.stderr,
        /RDMA does not work between the ranks, so they use tcp: no round trip to rxe0.*rank 1/,
      );
      assert.equal(JSON.parse(chosen.stdout).transport.name, 'tcp');
      assert.equal(asked.status, 2);
      assert.match(asked.stderr, /error: --transport verbs: no round trip to rxe0/);
    } finally {
      tool('rdma link delete rxe1');
      tool('ip link delete apart');
    }
  },
};
