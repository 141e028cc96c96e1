import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createTracer, estimateMemory, type Manifest } from '@rayfabric/tracer';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Heap } from '../dist/memory/heap.js';
import { SETTINGS, useTracer, wholeImage } from './support/render.js';
import { ball, camera, cube, lambert, overhead, place, sceneOf } from './support/scenes.js';

const { tracer: coordinator } = useTracer();
const { tracer: worker } = useTracer();
const [still, mover] = [ball(32), cube()];
const frame = (x: number, eye = 5) =>
  sceneOf(
    [
      { mesh: still, material: lambert(0.5) },
      { mesh: mover, material: lambert(0.8), at: place([x, 0, 0]), moving: true },
    ],
    camera([0, 0, eye], [0, 0, 0]),
    { sky: 1 },
  );

function send({ blobs }: Manifest) {
  return blobs.map((blob) => {
    const source = coordinator.blobs.hold(blob.hash);
    const reservation = worker.blobs.reserve(blob);
    reservation.bytes.set(source?.bytes ?? []);
    source?.release();
    return reservation.commit();
  });
}

test.each([0, 2 ** 31])(
  'blobs give the same pixels in another tracer, %i bytes further up its memory',
  async (size) => {
    const packed = await coordinator.pack(frame(1));
    const filler = worker.blobs.reserve({ hash: '', size });
    const manifest = JSON.parse(JSON.stringify(packed.manifest));
    expect(() => worker.open(manifest)).toThrow(expect.objectContaining({ code: 'missing-blob' }));
    const received = send(manifest);
    const opened = worker.open(manifest);
    for (const blob of received) blob.release();
    const there = worker.render(opened, SETTINGS, wholeImage(SETTINGS));
    opened.release();
    expect((await there).sums).toEqual((await coordinator.render(packed, SETTINGS, wholeImage(SETTINGS))).sums);
    packed.release();
    filler.cancel();
    expect([coordinator.blobs.usedBytes, worker.blobs.usedBytes]).toEqual([0, 0]);
  },
);

test('a damaged blob is refused, and copies of a sound one are kept once', () => {
  const blob = { hash: createHash('sha256').update('sound').digest('hex'), size: 5 };
  const [damaged, first, second] = ['found', 'sound', 'sound'].map((text) => {
    const reservation = worker.blobs.reserve(blob);
    reservation.bytes.set(Buffer.from(text));
    return reservation;
  });
  expect(damaged.commit).toThrow(expect.objectContaining({ code: 'corrupt-blob' }));
  const held = [first.commit(), second.commit()];
  expect(worker.blobs.usedBytes).toBe(5);
  held[0].release();
  held[0].release();
  expect(worker.blobs.has(blob.hash)).toBe(true);
  held[1].release();
  expect(worker.blobs.has(blob.hash)).toBe(false);
});

test('when a mesh and the camera move, only small blobs change, and the frame is as if packed alone', async () => {
  const [first, second] = await Promise.all([coordinator.pack(frame(1)), coordinator.pack(frame(2, 7))]);
  const changed = second.manifest.blobs.filter(({ hash }) => !first.manifest.blobs.some((blob) => blob.hash === hash));
  expect(changed.reduce((sum, { size }) => sum + size, 0)).toBeLessThan(2000);
  const alone = await worker.pack(frame(2, 7));
  expect(alone.manifest).toEqual(second.manifest);
  for (const packed of [first, second, alone]) packed.release();
});

test('the heap never hands out the same bytes twice, and gets them all back', () => {
  const heap = new Heap();
  const steps = fc.array(fc.record({ size: fc.nat(5000), frees: fc.nat(20) }), { maxLength: 40 });
  fc.assert(
    fc.property(steps, (script) => {
      const start = heap.allocate(0);
      const live: Uint8Array[] = [];
      for (const { size, frees } of script) {
        const bytes = heap.allocateZeroed(size);
        expect(bytes.some(Boolean)).toBe(false);
        live.push(bytes.fill(1));
        for (const freed of live.splice(frees, 1)) heap.free(freed);
      }
      expect(live.every((bytes) => bytes.every(Boolean))).toBe(true);
      for (const bytes of [...live, start]) heap.free(bytes);
      const large = heap.allocate(2 ** 20);
      expect(large.byteOffset).toBe(start.byteOffset);
      heap.free(large);
    }),
    { seed: 1, numRuns: 50 },
  );
  expect(() => heap.allocate(2 ** 32)).toThrow(expect.objectContaining({ code: 'out-of-memory' }));
});

describe('memory', () => {
  test('the estimate covers what a scene takes, and instances share their mesh', async () => {
    const at = Array.from({ length: 5000 }, (_, i) => place([i, 0, 0]));
    const scene = sceneOf([{ mesh: ball(200), material: lambert(1), at }], overhead());
    const packed = await coordinator.pack(scene);
    expect(coordinator.blobs.usedBytes).toBeLessThan(estimateMemory(scene));
    expect(estimateMemory(scene)).toBeLessThan(40e6);
    packed.release();
  });

  test('a scene past 4 GiB is refused unread, with a texture size that fits', async () => {
    const textured = (side: number) => {
      const things = Array.from({ length: 20 }, () => {
        const image = { width: side, height: side, rgba: new Uint8Array() };
        const baseColor = {
          image,
          srgb: true,
          uvSet: 0,
          transform: [1, 0, 0, 1, 0, 0],
          wrapU: 'repeat',
          wrapV: 'repeat',
          filter: 'linear',
        } as const;
        return { mesh: mover, material: lambert(1, { textures: { baseColor } }) };
      });
      return sceneOf(things, overhead());
    };
    const refusal = {
      code: 'scene-too-large',
      badInput: true,
      message: expect.stringContaining('--max-texture-size 4096'),
    };
    await expect(coordinator.pack(textured(8192))).rejects.toMatchObject(refusal);
    expect(estimateMemory(textured(4096))).toBeLessThan(2 ** 32);
  });
});

describe('the threads', () => {
  const endless = { ...SETTINGS, width: 2048, height: 2048, spp: 1024 };

  test('give up aborted work and carry on', async () => {
    const packed = await coordinator.pack(frame(1));
    const signal = AbortSignal.timeout(20);
    await expect(coordinator.render(packed, endless, wholeImage(endless), { signal })).rejects.toMatchObject({
      name: 'TimeoutError',
    });
    expect((await coordinator.render(packed, SETTINGS, wholeImage(SETTINGS))).work).toBeGreaterThan(0);
    packed.release();
  });

  test('stop in mid-tile when closed', async () => {
    const tracer = createTracer({ threads: 1 });
    const tile = tracer.render(await tracer.pack(frame(1)), endless, wholeImage(endless));
    await Promise.all([expect(tile).rejects.toMatchObject({ code: 'closed' }), tracer.close()]);
  });

  test('let the process end when idle', () => {
    const program =
      "import { createTracer } from '@rayfabric/tracer'; console.log(createTracer({ threads: 2 }).threads);";
    expect(
      execFileSync(process.execPath, ['--input-type=module', '-e', program], { encoding: 'utf8', timeout: 60_000 }),
    ).toBe('2\n');
  });
});
