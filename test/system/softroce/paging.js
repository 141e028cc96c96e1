import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MiB } from './support.js';

const RAYFABRIC = fileURLToPath(new URL('../../../apps/cli/bin/rayfabric.js', import.meta.url));
const FRAME = { width: 24, height: 24, spp: 2, tile: 4, env: 'white', threads: 1 };

/** Its texture takes 2 MiB, and the rest next to nothing. Every part of the picture sees most of it. */
const SCENE = `
  import { DataTexture, Mesh, MeshBasicMaterial, PlaneGeometry, RepeatWrapping } from 'three';
  const texels = new Uint32Array(1024 * 512).map((_, texel) => Math.imul(texel, 2654435761) | 0xff000000);
  const map = new DataTexture(new Uint8Array(texels.buffer), 1024, 512);
  map.repeat.set(3, 3);
  map.wrapS = map.wrapT = RepeatWrapping;
  export default new Mesh(new PlaneGeometry(), new MeshBasicMaterial({ map }));`;

export const paging = {
  async 'two workers with no disk and 40% of a scene each give the resident image'() {
    const { openFarm, render } = await import('rayfabric');
    const scene = join(mkdtempSync(join(tmpdir(), 'rayfabric-')), 'a.mjs');
    writeFileSync(scene, SCENE);
    const farm = await openFarm({ ...FRAME, transport: 'verbs', listen: '127.0.0.1:0', onWarning() {} });
    try {
      const flags = `--join ${farm.join.address} --transport verbs --threads 1 --cache-size 0 --memory ${0.8 * MiB}`;
      const env = { ...process.env, RAYFABRIC_TOKEN: farm.join.token };
      for (const _ of [1, 2]) {
        spawn(process.execPath, [RAYFABRIC, 'worker', ...flags.split(' ')], { env, stdio: 'ignore' });
        await once(farm, 'join');
      }
      const paged = await farm.render(scene);
      assert(paged.statistics.paging.bytesFromPeers > 0);
      assert.deepEqual(paged.toBytes(), (await render(scene, null, FRAME)).toBytes());
    } finally {
      await farm.close();
    }
  },
};
