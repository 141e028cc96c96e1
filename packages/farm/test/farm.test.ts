import { startFarm } from '@rayfabric/farm';
import { expect, onTestFinished, test } from 'vitest';
import { fingerprint, noise, renderAlone, ToyTracer, toySettings } from './support/toy-tracer.ts';

const settings = toySettings();
const MESH_BYTES = 300_000;

async function start(options = {}) {
  const tracer = options.tracer ?? new ToyTracer();
  const farm = await startFarm({ tracer, ...options });
  onTestFinished(() => farm.close());
  const pack = (camera = 0) => tracer.pack([noise(MESH_BYTES, 'mesh'), noise(200, camera)]);
  return { farm, tracer, pack };
}

const sum = (items, key) => items.reduce((total, item) => total + item[key], 0);

test.each([
  [1, {}],
  [3, { tile: 7 }],
  [3, { tile: 5000, progressive: true }],
  [32, { progressive: true }],
  [2, { region: { x: 5, y: 9, width: 30, height: 1 } }],
  [2, { settings: toySettings({ aovs: ['albedo', 'depth'] }) }],
])('%i simulated nodes give the pixels of one thread with %j', async (nodes, more) => {
  const { farm, pack } = await start({ nodes });
  const request = { manifest: pack().manifest, settings, ...more };
  const tiles = [];
  farm.on('tile', (tile) => tiles.push(tile));
  const result = await farm.render(request);
  expect(fingerprint(result.frame)).toBe(fingerprint(renderAlone(request.manifest, request.settings, request.region)));
  expect([result.tiles, sum(result.nodes, 'tiles')]).toEqual([tiles.length, tiles.length]);
  expect(tiles.at(-1).doneSamples).toBe(tiles.at(-1).totalSamples);
  expect(sum(result.nodes, 'samples')).toBe(tiles.at(-1).totalSamples);
});

test('every scene and tile byte crosses the transport, and each pixel is really rendered once', async () => {
  const { farm, pack, tracer } = await start({ nodes: 8 });
  const { nodes, transport, frame } = await farm.render({ manifest: pack().manifest, settings });
  for (const node of nodes) expect(node.bytesReceived).toBeGreaterThan(MESH_BYTES);
  expect(sum(nodes, 'bytesSent')).toBeGreaterThan(frame.sums.byteLength + 5 * MESH_BYTES);
  expect(transport).toMatchObject({ name: 'sim', rnrNaks: 0, retransmittedBytes: 0 });
  expect(tracer.rendered.reduce((total, { rect }) => total + rect.width * rect.height, 0)).toBe(50 * 37);
});

test('simulated time does not depend on the real threads', async () => {
  const results = [];
  for (const threads of [1, 2, 64]) {
    const { farm, pack } = await start({ nodes: 3, tracer: new ToyTracer(threads) });
    const { simulatedSeconds, frame } = await farm.render({ manifest: pack().manifest, settings });
    results.push([simulatedSeconds, fingerprint(frame)]);
  }
  expect(results).toEqual([results[0], results[0], results[0]]);
});

test('overlapping frames resend only what changed, and leave nothing held', async () => {
  const { farm, pack, tracer } = await start({ nodes: 2 });
  const render = async (camera) => {
    const scene = pack(camera);
    const rendered = farm.render({ manifest: scene.manifest, settings });
    scene.release();
    expect(fingerprint((await rendered).frame)).toBe(fingerprint(renderAlone(scene.manifest, settings)));
  };
  await Promise.all([0, 1, 2].map(render));
  for (const camera of [3, 3, 0]) await render(camera);
  for (const node of farm.statistics().nodes) expect(node.bytesReceived).toBeLessThan(1.5 * MESH_BYTES);
  expect(tracer.blobs.entries.size).toBe(2);
  await farm.close();
  await expect.poll(() => tracer.blobs.entries.size).toBe(0);
});

test('an abort ends one frame, and closing ends the rest', async () => {
  const { farm, pack } = await start();
  const request = { manifest: pack().manifest, settings };
  const stop = new AbortController();
  farm.once('tile', () => stop.abort(new Error('enough')));
  const [aborted, finished] = [farm.render(request, stop), farm.render(request)];
  await expect(aborted).rejects.toThrow('enough');
  expect(fingerprint((await finished).frame)).toBe(fingerprint(renderAlone(request.manifest, settings)));
  farm.once('tile', () => farm.close());
  await expect(farm.render(request)).rejects.toMatchObject({ code: 'closed' });
});

test.each([
  [{ nodes: 0 }, {}, /nodes is 0/],
  [{ listen: '127.0.0.1:0' }, {}, /--transport tcp/],
  [{}, { tile: 0 }, /tile is 0/],
  [{}, { region: { x: 45, y: 0, width: 6, height: 6 } }, /does not lie within the 50x37 image/],
  [{}, { tileFormat: 'rgba8', settings: toySettings({ aovs: ['depth'] }) }, /rgba8/],
])('%j with %j is refused', async (options, more, message) => {
  const rendered = start(options).then(({ farm, pack }) =>
    farm.render({ manifest: pack().manifest, settings, ...more }),
  );
  await expect(rendered).rejects.toMatchObject({ badInput: true, message: expect.stringMatching(message) });
});
