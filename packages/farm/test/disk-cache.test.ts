import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../../../test/support/command.ts';
import { readManifest } from '../dist/protocol.js';
import { BlobLoader } from '../dist/worker/blob-loader.js';
import { DiskCache } from '../dist/worker/disk-cache.js';
import { noise, sha256, ToyBlobs } from './support/toy-tracer.ts';

const blobOf = (seed, size = 1000) => {
  const bytes = noise(size, seed);
  return { hash: sha256(bytes), size, bytes };
};

/** Gets a blob as a freshly started worker would. Resolves with the bytes that it had to fetch. */
async function obtain(blob, options, { warnings = [], damage = 0 } = {}) {
  const cache = new DiskCache(options, (message) => warnings.push(message));
  const fetch = async (_, memory) => memory.set(damage-- > 0 ? blob.bytes.toReversed() : blob.bytes);
  const store = new ToyBlobs();
  const fetched = await new BlobLoader(store, { fetch, publish() {}, async withdraw() {} }, cache).claim(blob).arrival;
  await cache.flushed();
  expect(store.hold(blob.hash).bytes).toEqual(blob.bytes);
  return fetched;
}

test('a blob is fetched once, and again only if its file is damaged', async () => {
  const options = { directory: scratch() };
  const blob = blobOf('mesh');
  expect([await obtain(blob, options), await obtain(blob, options)]).toEqual([1000, 0]);
  for (const damaged of [noise(1000, 'other'), blob.bytes.subarray(1), new Uint8Array(0)]) {
    writeFileSync(join(options.directory, 'blobs-v1', blob.hash), damaged);
    expect([await obtain(blob, options), await obtain(blob, options)]).toEqual([1000, 0]);
  }
});

test('a blob that arrives damaged is fetched again, but not for ever', async () => {
  expect(await obtain(blobOf('mesh'), { directory: scratch() }, { damage: 2 })).toBe(1000);
  await expect(obtain(blobOf('mesh'), { directory: scratch() }, { damage: 3 })).rejects.toThrow('corrupt');
});

test('the least recently used blobs and abandoned parts go, and other files stay', async () => {
  const options = { directory: scratch(), maxBytes: 2500 };
  const folder = join(options.directory, 'blobs-v1');
  const [a, b, c, huge] = [blobOf('a'), blobOf('b'), blobOf('c'), blobOf('huge', 2501)];
  mkdirSync(folder);
  for (const [index, name] of ['notes.txt', `${c.hash}.part`, a.hash, b.hash].entries()) {
    writeFileSync(join(folder, name), (index === 3 ? b : a).bytes);
    utimesSync(join(folder, name), index, index);
  }
  expect(await obtain(a, options)).toBe(0);
  await obtain(c, options);
  await obtain(huge, options);
  expect(readdirSync(folder).sort()).toEqual([a.hash, c.hash, 'notes.txt'].sort());
});

test('a cache that cannot be written costs a warning', async () => {
  const directory = join(scratch(), 'a file');
  writeFileSync(directory, '');
  const warnings = [];
  expect(await obtain(blobOf('mesh'), { directory }, { warnings })).toBe(1000);
  expect(warnings).toEqual([expect.stringMatching(/a file.*RAYFABRIC_CACHE/)]);
});

test('a manifest cannot name a path', () => {
  const { hash } = blobOf('mesh');
  expect(() => readManifest({ root: hash, blobs: [{ hash: `../${hash}`, size: 1 }] })).toThrow('blobs.0.hash');
});

test('workers that share a folder keep it within its limit, and list it only when it is full', async () => {
  const options = { directory: scratch(), maxBytes: 100_000 };
  const folder = join(options.directory, 'blobs-v1');
  const workers = [0, 1, 2].map(() => new DiskCache(options, expect.unreachable));
  // A listing deletes an abandoned part, so one that lies there shows whether there was a listing.
  const abandoned = join(folder, `${blobOf('part').hash}.part`);
  let listings = 0;
  for (let index = 0; index < 200; index++) {
    const blob = blobOf(`blob ${index}`);
    await workers[index % 3].write(blob, blob.bytes);
    if (!existsSync(abandoned)) listings++;
    writeFileSync(abandoned, '');
    utimesSync(abandoned, 0, 0);
    expect(readdirSync(folder).length - 1).toBeLessThanOrEqual(100);
  }
  expect(readdirSync(folder).length).toBeGreaterThanOrEqual(90);
  expect(listings).toBeLessThanOrEqual(11);
});

test.each([undefined, '', 'junk', 'rayfabric cache usage 1 0\n0 0\n'])(
  'a folder whose ledger is %j is counted again',
  async (ledger) => {
    const options = { directory: scratch(), maxBytes: 1500 };
    const [a, b] = [blobOf('a'), blobOf('b')];
    mkdirSync(join(options.directory, 'blobs-v1'));
    writeFileSync(join(options.directory, 'blobs-v1', a.hash), a.bytes);
    if (ledger !== undefined) writeFileSync(join(options.directory, 'blobs-v1.usage'), ledger);
    expect([await obtain(a, options), await obtain(b, options)]).toEqual([0, 1000]);
    expect(readdirSync(join(options.directory, 'blobs-v1'))).toEqual([b.hash]);
  },
);
