import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openFarm, type RenderFarm, render } from 'rayfabric';
import sharp from 'sharp';
import {
  BoxGeometry,
  Mesh,
  MeshBasicMaterial,
  MeshStandardMaterial,
  PerspectiveCamera,
  Scene,
  SphereGeometry,
} from 'three';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { CORNELL, ROOT } from './support/command.js';

const small = { width: 32, height: 18, spp: 5 };
const moved = { lookFrom: [0.3, 1.2, 3], lookAt: [0, 1, 0] };
const bytesOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);
const expectSame = (a, b) => expect(bytesOf(a).equals(bytesOf(b))).toBe(true);

async function finalFrame(view) {
  const samples = [];
  for await (const frame of view.frames()) {
    samples.push(frame.samples);
    if (frame.final) return { ...frame, samples };
  }
}

function ballAndBox() {
  const ball = new Mesh(new SphereGeometry(1, 96, 96), new MeshStandardMaterial({ color: 'white' }));
  const box = new Mesh(new BoxGeometry(), new MeshStandardMaterial({ color: 'red' }));
  const camera = new PerspectiveCamera();
  box.position.x = 1.5;
  camera.position.z = 5;
  return { scene: new Scene().add(ball, box), box, camera };
}

describe.each(['sim', 'tcp'])('a farm on %s', (transport) => {
  const cache = mkdtempSync(join(tmpdir(), 'rayfabric-'));
  let farm: RenderFarm;
  beforeAll(async () => {
    vi.stubEnv('RAYFABRIC_CACHE', cache);
    farm = await openFarm({ transport, nodes: 2, threads: 2, ...small });
  });
  afterAll(() => farm.close().then(() => rmSync(cache, { recursive: true })));
  const bytesSent = () => farm.statistics().nodes.reduce((sum, node) => sum + node.bytesReceived, 0);

  test('renders several scenes at once, each as render does', async () => {
    const { scene, camera } = ballAndBox();
    const [room, things] = await Promise.all([farm.render(CORNELL), farm.render(scene, camera)]);
    expectSame(room.toFloats(), (await render(CORNELL, undefined, small)).toFloats());
    expectSame(things.toFloats(), (await render(scene, camera, small)).toFloats());
  });

  test('a moved view sends no scene, and sharpens to the picture that render gives', async () => {
    const view = await farm.open(CORNELL);
    await finalFrame(view);
    const before = bytesSent();
    view.set(moved);
    const [frame, alone] = [await finalFrame(view), await render(CORNELL, undefined, { ...small, ...moved })];
    expect([frame.samples[0], frame.samples.at(-1)]).toEqual([1, small.spp]);
    expectSame(frame.pixels, alone.toBytes());
    expect(bytesSent() - before).toBeLessThan(1000 * 2 * small.spp);
    expectSame((await view.render()).toFloats(), alone.toFloats());
    await view.close();
    expect(() => view.set(moved)).toThrow(/closed/);
  });

  test('update sends what has changed, and no more', async () => {
    const { scene, box, camera } = ballAndBox();
    box.userData.moving = true;
    // No node has this ball yet, in memory or in its cache.
    scene.children[0].geometry.scale(0.9, 0.9, 0.9);
    const empty = bytesSent();
    const view = await farm.open(scene, { camera });
    await finalFrame(view);
    const before = bytesSent();
    box.position.y = 1;
    await view.update();
    expectSame((await finalFrame(view)).pixels, (await render(scene, camera, small)).toBytes());
    expect(bytesSent() - before).toBeLessThan((before - empty) / 20);
    await view.close();
  });

  test('a scene can be bytes, and so can the picture', async () => {
    const file = join(ROOT, 'test/released/stored/still-life.glb');
    const [fromBytes, fromPath] = await Promise.all([farm.render(readFileSync(file)), farm.render(file)]);
    expectSame(
      await sharp(await fromBytes.encode('png'))
        .ensureAlpha()
        .raw()
        .toBuffer(),
      fromPath.toBytes(),
    );
  });
});

test('the picture is of the scene as it was at the call', async () => {
  const material = new MeshBasicMaterial();
  const scene = new Scene().add(new Mesh(new BoxGeometry(), material));
  const calls = [0.25, 0.5, 1].map((level) => {
    material.color.setScalar(level);
    return render(scene, undefined, { width: 9, height: 9, spp: 1, threads: 1 });
  });
  const middles = (await Promise.all(calls)).map((picture) => picture.toFloats()[4 * 40]);
  expect(middles).toEqual([0.25, 0.5, 1]);
});
