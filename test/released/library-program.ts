// Uses every export of `rayfabric` 0.1.0, and every option and result of its functions. It takes a folder to write to.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type {
  LoadedScene,
  LoadOptions,
  ModuleContext,
  Progress,
  Rendering,
  RenderOptions,
  RenderStatistics,
} from 'rayfabric';
import { loadModel, loadTexture, render } from 'rayfabric';
import cornell from 'rayfabric/scenes/cornell.js';
import { type Mesh, type MeshStandardMaterial, Scene } from 'three';

const STILL_LIFE = fileURLToPath(new URL('stored/still-life.glb', import.meta.url));

export async function run(folder: string): Promise<void> {
  const picture = await renderFile(join(folder, 'file.png'));
  await renderEditedModel({ loadModel, loadTexture }, picture);
  await renderExampleOverTcp(folder);
  await assert.rejects(render(STILL_LIFE, undefined, { spp: 0 }), { code: 'invalid-option', badInput: true });
  await assert.rejects(render(join(folder, 'none.glb')), { code: 'unreadable-file', badInput: true });
  await assert.rejects(render(STILL_LIFE, null, { signal: AbortSignal.abort() }), { name: 'AbortError' });
}

async function renderFile(output: string): Promise<string> {
  let last: Progress | undefined;
  const options: RenderOptions = {
    ...{ width: 32, height: 24, spp: 4, bounces: 3, seed: 5, filter: 'tent', clamp: 10, noise: 0.5 },
    region: { x: 4, y: 2, width: 24, height: 20 },
    ...{ camera: 'view', lookFrom: [0, 2, 5], lookAt: [0, 0.5, 0], fov: 40, projection: 'perspective' },
    ...{ aperture: 0.01, focusDistance: 5, env: [0.2, 0.3, 0.4], envRotation: 90, envStrength: 2, cameraLight: 0.5 },
    ...{ floor: true, animation: 'lift', time: 0.5, maxTextureSize: 8 },
    ...{ exposure: 1, toneMapping: 'agx', backdrop: '#ffffff', passes: ['depth'], denoise: false, bitDepth: 16 },
    ...{ nodes: 2, threads: 1, tile: 8, tilesInFlight: 2, tileFormat: 'f16', progressive: true },
    transport: { transport: 'sim', link: 'HDR', queues: 2 },
    output,
    signal: new AbortController().signal,
    onProgress: (progress) => {
      last = progress;
    },
    onWarning() {},
  };
  const image: Rendering = await render(STILL_LIFE, undefined, options);
  assert.deepEqual([image.width, image.height, image.exposure], [24, 20, 1]);
  assert.deepEqual(last, { fraction: 1, doneSamples: 24 * 20 * 4, totalSamples: 24 * 20 * 4 });
  for (const rgba of [image.toFloats(), image.toBytes(), image.toFloats('depth'), image.toBytes('depth')]) {
    assert.equal(rgba.length, 24 * 20 * 4);
    assert(rgba.some((value, at) => at % 4 === 0 && value > 0));
  }
  checkStatistics(image.statistics);
  return output;
}

function checkStatistics({ seconds, simulatedSeconds, resumedTiles, nodes, transport }: RenderStatistics): void {
  assert(seconds > 0 && Number(simulatedSeconds) > 0 && resumedTiles === 0);
  assert.deepEqual([transport.name, transport.rnrNaks, transport.retransmittedBytes], ['sim', 0, 0]);
  assert(transport.bufferBytes > 0);
  assert.equal(nodes[0].samples + nodes[1].samples, 24 * 20 * 4);
  for (const [index, node] of nodes.entries()) {
    assert.deepEqual([node.id, typeof node.name, node.threads, node.connected], [index, 'string', 1, true]);
    assert(node.tiles > 0 && node.busySeconds > 0 && node.bytesSent > 0 && node.bytesReceived > 0);
  }
}

async function renderEditedModel(context: ModuleContext, texture: string): Promise<void> {
  const options: LoadOptions = { variant: undefined, onWarning: assert.fail };
  const { scene, cameras, animations, variants }: LoadedScene = await context.loadModel(STILL_LIFE, options);
  assert.deepEqual([cameras.length, animations.map(({ name }) => name), variants], [1, ['lift'], []]);
  const table = scene.getObjectByName('table') as Mesh;
  (table.material as MeshStandardMaterial).map = await context.loadTexture(texture);
  const image = await render(new Scene().add(scene), cameras[0], { width: 16, height: 12, spp: 2, transparent: true });
  assert.deepEqual([image.toFloats()[3], image.toFloats().at(-1)], [0, 1]);
}

async function renderExampleOverTcp(folder: string): Promise<void> {
  const { scene, camera } = cornell();
  const image = await render(scene, camera, {
    ...{ width: 16, height: 12, spp: 2, exposure: 'auto', quality: 50, passes: ['albedo', 'normal'] },
    ...{ transport: 'tcp', nodes: 1, threads: 1, listen: '127.0.0.1:0', advertise: '127.0.0.1' },
    ...{ token: 'a secret', tls: false, waitSeconds: 60, leaseSeconds: 60 },
  });
  const files = await image.save(join(folder, 'box.jpg'));
  assert.deepEqual(
    files,
    ['box.jpg', 'box.albedo.jpg', 'box.normal.jpg'].map((name) => join(folder, name)),
  );
  assert(files.every(existsSync));
  assert.equal(image.statistics.simulatedSeconds, undefined);
}
