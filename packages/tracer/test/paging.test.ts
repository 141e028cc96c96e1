import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BlobFiles, createTracer, RUN_BYTES } from '@rayfabric/tracer';
import { expect, onTestFinished, test } from 'vitest';
import { PAGE_BYTES } from '../dist/generated/layouts.js';
import { Overflow } from '../dist/paging/overflow.js';
import { checksumOf } from '../dist/paging/page-index.js';
import { SETTINGS, useTracer, wholeImage } from './support/render.js';
import { ball, camera, cube, grey, lambert, place, randomNumbers, sceneOf, square } from './support/scenes.js';

const KiB = 1024;
const { tracer: resident } = useTracer(2);

/** Its width is no multiple of a strip's. */
function texture(seed, width = 333, height = 200) {
  const random = randomNumbers(seed);
  const rgba = Uint8Array.from({ length: 4 * width * height }, () => 256 * random());
  const wrapping = { wrapU: 'repeat', wrapV: 'mirror', filter: 'linear' };
  return { image: { width, height, rgba }, srgb: seed % 2 === 0, uvSet: 0, transform: [2, 0, 0, 2, 0, 0], ...wrapping };
}

/** Every way in which the kernel reads a pageable blob, with a world and an instance of several pieces each. */
const scene = sceneOf(
  [
    { mesh: square(8, 190), material: lambert(0.8, { textures: { baseColor: texture(2) } }), at: place([0, 0, -1]) },
    {
      mesh: ball(280),
      material: lambert(0.9, { metallic: 1, roughness: 0.2, textures: { normal: texture(3) } }),
      at: [place([-1.2, 0, 0]), place([1, 1, 0], [1, 2, 3], [1, -0.7, 1])],
      moving: true,
    },
    {
      mesh: cube(1, 9),
      material: lambert(1, { transmission: 1, thickness: 1, roughness: 0, specular: 1 }),
      at: place([1, -1, 0]),
    },
    {
      mesh: square(2, 20),
      material: lambert(0.5, { alphaMode: 'blend', textures: { baseColor: texture(4) } }),
      at: [place([0, 0, 1.5]), place([0.5, 0, 1.5]), place([0.2, 0.3, 1.7])],
    },
    {
      mesh: square(1),
      material: lambert(0, { emissive: grey(9), textures: { emissive: texture(6, 5, 3) } }),
      at: place([2, 2, 2]),
    },
  ],
  camera([0, -1, 6], [0, 0, 0]),
  { sky: 0.3 },
);
const settings = { ...SETTINGS, width: 24, height: 20, spp: 32, aovs: ['albedo', 'normal'] };
const packed = await resident.pack(scene);
const { manifest } = packed;
const expected = await resident.render(packed, settings, wholeImage(settings));
const sceneBytes = manifest.blobs.reduce((sum, { size }) => sum + size, 0);

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'paging-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A tracer that has the blobs that are never paged. With `files`, the others are there. */
function node(options, blobs = manifest.blobs) {
  const tracer = createTracer({ threads: 3, ...options });
  onTestFinished(() => tracer.close());
  for (const blob of blobs) {
    const { bytes, release } = resident.blobs.hold(blob.hash);
    if (blob.pageable) options.files?.write(blob.hash, bytes);
    else {
      const room = tracer.blobs.reserve(blob);
      room.bytes.set(bytes);
      room.commit();
    }
    release();
  }
  return tracer;
}

const onDisk = (memory, more = {}) => node({ memory, files: new BlobFiles(scratch()), ...more });

/** Another node's memory, as the source of pages. */
function sourceOf(fetched = [], more = {}) {
  return {
    reserve: () => 0,
    reservedBeside: () => 0,
    pageIndex: async ({ hash }) => resident.pages.pageIndex(hash),
    async fetch(run, into, isIntact) {
      fetched.push(run);
      into.set(resident.pages.read(run));
      expect(isIntact()).toBe(true);
      into[into.length - 1] ^= 1;
      expect(isIntact()).toBe(false);
      into[into.length - 1] ^= 1;
    },
    ...more,
  };
}

async function renderWith(tracer, work = {}) {
  const opened = tracer.open(manifest);
  const tile = await tracer.render(opened, settings, { ...wholeImage(settings), ...work }).finally(opened.release);
  return { ...tile, isPaged: opened.isPaged };
}

function expectResident({ sums, work }) {
  expect(Buffer.from(sums.buffer).equals(Buffer.from(expected.sums.buffer))).toBe(true);
  expect(work).toBe(expected.work);
}

test.each([400 * KiB, 3000 * KiB])('with %d bytes, the pixels and the work are the resident ones', async (memory) => {
  const tracer = onDisk(memory);
  const tile = await renderWith(tracer);
  expectResident(tile);
  expect(tile.isPaged).toBe(true);
  expect(tracer.pages.counters().repeatedMisses).toBeGreaterThan(1000);
  // Its pages now have other numbers, and the threads other frames.
  expectResident(await renderWith(tracer));
});

test('the memory that is said to be sufficient repeats no miss', async () => {
  const corner = { rect: { x: 0, y: 0, width: 8, height: 8 } };
  const small = onDisk(400 * KiB);
  await renderWith(small, corner);
  const { sufficientMemory } = small.pages.counters();
  const enough = onDisk(sufficientMemory);
  expect((await renderWith(enough, corner)).isPaged).toBe(true);
  // Threads that miss the same page together each count it.
  const { misses, repeatedMisses } = enough.pages.counters();
  expect(repeatedMisses).toBeLessThan(misses / 5);
  expect(misses).toBeLessThan(small.pages.counters().misses / 2);
});

test('a scene on disk that fits is resident', async () => {
  const tracer = onDisk(sceneBytes);
  const tile = await renderWith(tracer);
  expectResident(tile);
  expect([tile.isPaged, tracer.pages.counters().misses]).toEqual([false, 0]);
});

test('too little memory is refused, with an amount that is enough', async () => {
  expect(() => onDisk(100 * KiB).open(manifest)).toThrow(/needs at least --memory 2MiB/);
  expectResident(await renderWith(onDisk(2048 * KiB)));
});

test('a node fetches the runs that its rays touch and no others, and a tile lists just those', async () => {
  const corner = { rect: { x: 0, y: 0, width: 4, height: 4 }, listsPages: true };
  const fetched = [];
  const { pageRuns } = await renderWith(node({ memory: sceneBytes - 1, pageSource: sourceOf(fetched) }), corner);
  const keys = (runs) => new Set(runs.map((run) => JSON.stringify(run)));
  expect(keys(fetched)).toEqual(keys(pageRuns));
  expect(pageRuns.length * RUN_BYTES).toBeLessThan(sceneBytes / 2);
  expect((await renderWith(onDisk(400 * KiB, { threads: 1 }), corner)).pageRuns).toEqual(pageRuns);
});

test('what has been fetched is kept in sparse files, and is not fetched again', async () => {
  const folder = scratch();
  const disk = { pagesPathOf: ({ hash }) => join(folder, hash), maxBytes: 2 ** 30 };
  const [first, second] = [[], []];
  expectResident(await renderWith(node({ memory: 2000 * KiB, pageSource: sourceOf(first, { disk }) })));
  expectResident(await renderWith(node({ memory: 2000 * KiB, pageSource: sourceOf(second, { disk }) })));
  expect(first.length).toBeGreaterThan(100);
  expect(second).toEqual([]);
});

test('a source that fails fails the tile with its reason, and the next tile is right', async () => {
  const sound = sourceOf();
  let isDown = true;
  const fetch = (...request) => (isDown ? Promise.reject(new Error('the link is down')) : sound.fetch(...request));
  const tracer = node({ memory: 8000 * KiB, pageSource: { ...sound, fetch } });
  const held = tracer.open(manifest);
  await expect(renderWith(tracer)).rejects.toThrow('the link is down');
  isDown = false;
  expect((await renderWith(tracer)).sums).toEqual(expected.sums);
  held.release();
});

test.each([
  ['paged', 2000 * KiB],
  ['resident', sceneBytes],
])('a damaged file fails a %s render, and the files of its scene are removed', async (_, memory) => {
  const files = new BlobFiles(scratch());
  const tracer = node({ memory, files });
  const { hash } = manifest.blobs.find(({ size }) => size === 352 * 200 * 4);
  writeFileSync(
    files.pathOf(hash),
    readFileSync(files.pathOf(hash)).map((byte, at) => byte ^ +(at % PAGE_BYTES === 9)),
  );
  await expect(renderWith(tracer)).rejects.toThrow(/damaged/);
  expect(readdirSync(files.folder)).toEqual([]);
});

test.each([4, 195, 225])('an index whose byte %d is wrong is not believed', async (at) => {
  const files = new BlobFiles(scratch());
  const [alone, worker] = [{}, { pageSource: sourceOf() }].map((more) => node({ memory: 8000 * KiB, files, ...more }));
  for (const { hash } of manifest.blobs.filter((blob) => blob.pageable)) {
    const index = files.pageIndex(hash);
    index[at] ^= 4;
    writeFileSync(`${files.pathOf(hash)}.index`, index);
  }
  expectResident(await renderWith(worker));
  await expect(renderWith(alone)).rejects.toThrow(/damaged/);
});

test('only a page of zeros has the checksum of one', () => {
  expect(checksumOf(new Uint8Array(PAGE_BYTES))).toBe(0);
  // These four bytes have a CRC-32 of zero.
  expect(checksumOf(Uint8Array.of(0x9d, 0x0a, 0xd9, 0x6d))).toBe(1);
  expect(checksumOf(Buffer.from('123456789'))).toBe(0xcbf43926);
});

test("memory beyond the kernel's gives back the page that was last put in a slot, and no other", () => {
  const overflow = new Overflow(Overflow.allocate(3.5 * PAGE_BYTES));
  for (const page of [8, 9, 10, 11]) overflow.write(page, Buffer.alloc(100, page));
  overflow.forget(10);
  const into = Buffer.alloc(100);
  expect([8, 9, 10, 11].map((page) => overflow.read(page, into) && into[99])).toEqual([false, 9, false, 11]);
});
