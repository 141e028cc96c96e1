import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Cluster, checkOptions, Renderer, renderSequence } from '@rayfabric/library';
import sharp from 'sharp';
import { expect, onTestFinished, test } from 'vitest';
import { scratch } from '../../../test/support/command.ts';

const MiB = 2 ** 20;
/** A wall whose 16 MiB texture is one step redder in each frame. */
const FADING_WALL = `import * as THREE from 'three';
export default () => {
  const map = new THREE.DataTexture(new Uint8Array(4 * 2048 ** 2), 2048, 2048);
  const scene = new THREE.Scene().add(new THREE.Mesh(new THREE.PlaneGeometry(9, 9), new THREE.MeshBasicMaterial({ map })));
  const update = (seconds) => {
    new Uint32Array(map.image.data.buffer).fill(0xff000000 + 40 * (1 + seconds));
    map.needsUpdate = true;
  };
  return { scene, update };
};`;

async function renderFrames(folder, source, last, prepare = (_cluster) => {}) {
  const warnings = [];
  const picture = { width: 4, height: 4, spp: 1, lookFrom: [0, 0, 2], lookAt: [0, 0, 0], toneMapping: 'none' };
  const onWarning = (message) => warnings.push(message);
  const options = checkOptions({ ...picture, threads: 1, output: join(folder, 'f#.png'), onWarning });
  const cluster = new Cluster(options);
  onTestFinished(() => cluster.close());
  prepare(cluster);
  writeFileSync(join(folder, 'scene.mjs'), source);
  const scene = cluster.openFile(join(folder, 'scene.mjs'), onWarning, 'animation');
  const sequence = { first: 1, last, fps: 1, pattern: options.output };
  await renderSequence(await Renderer.create(cluster, options), scene, sequence, () => {});
  return warnings;
}

test('an animation renders in memory that holds only one version of what changes', async () => {
  const folder = scratch();
  // Untouched, this room costs the system nothing.
  const leaveLittle = ({ tracer }) => tracer.blobs.reserve({ hash: '', size: (4096 - 28) * MiB });
  await renderFrames(folder, FADING_WALL, 4, leaveLittle);
  const reds = await Promise.all(
    [1, 4].map(async (n) => (await sharp(join(folder, `f${n}.png`)).stats()).channels[0].max),
  );
  const srgb = (byte) => Math.round(255 * (1.055 * (byte / 255) ** (1 / 2.4) - 0.055));
  expect(reds).toEqual([40, 160].map(srgb));
});

test('a receipt that cannot be written costs a warning, and not the frame', async () => {
  const folder = scratch();
  writeFileSync(join(folder, '.rayfabric'), '');
  const warnings = await renderFrames(folder, FADING_WALL.replaceAll('2048', '2'), 2);
  expect(warnings).toEqual([expect.stringMatching(/^cannot write a receipt in .*\.png is saved/)]);
  expect(existsSync(join(folder, 'f2.png'))).toBe(true);
});
