// A tracer with the real one's contract and none of its cost. Its samples span many magnitudes, so that adding them in
// any other order, twice or for another scene gives other bits.
import { createHash } from 'node:crypto';
import { Frame } from '@rayfabric/film';
import { channelCount, NO_PAGING, pixelsIn, runsOf } from '@rayfabric/tracer';

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

export const toySettings = (settings = {}) => ({
  width: 50,
  height: 37,
  spp: 6,
  bounces: 1,
  seed: 1,
  filter: 'box',
  ...settings,
});

/** Bytes that depend on `seed` at every position. */
export function noise(length, seed) {
  return new Uint8Array(createHash('shake128', { outputLength: length }).update(`${seed}`).digest());
}

export class ToyBlobs {
  entries = new Map();
  reservations = 0;

  has(hash) {
    return this.entries.has(hash);
  }

  hold(hash) {
    const entry = this.entries.get(hash);
    if (!entry) return undefined;
    entry.holders++;
    const release = () => {
      if (--entry.holders > 0) return;
      entry.bytes.fill(0xdd); // Whoever reads it from now on gets it wrong.
      this.entries.delete(hash);
    };
    return { hash, size: entry.bytes.length, bytes: entry.bytes, release };
  }

  reserve({ hash, size }) {
    const bytes = new Uint8Array(size);
    this.reservations++;
    const commit = () => {
      this.reservations--;
      if (sha256(bytes) !== hash) throw new Error(`blob ${hash} is corrupt`);
      if (!this.has(hash)) this.entries.set(hash, { bytes, holders: 0 });
      return this.hold(hash);
    };
    return { bytes, commit, cancel: () => this.reservations-- };
  }
}

export class ToyTracer {
  blobs = new ToyBlobs();
  memory = 2 ** 32;
  pages = { wouldPage: () => false, counters: () => NO_PAGING };
  /** Every unit of work that has been rendered. */
  rendered = [];

  constructor(threads = 2) {
    this.threads = threads;
  }

  pack(contents) {
    const held = contents.map((bytes) => {
      const reservation = this.blobs.reserve({ hash: sha256(bytes), size: bytes.length });
      reservation.bytes.set(bytes);
      return reservation.commit();
    });
    const blobs = held.map(({ hash, size }) => ({ hash, size }));
    const scene = this.open({ root: sha256(JSON.stringify(blobs)), blobs });
    for (const blob of held) blob.release();
    return scene;
  }

  open(manifest) {
    const held = manifest.blobs.map(({ hash }) => this.blobs.hold(hash));
    if (held.includes(undefined)) throw new Error('a blob of the scene is missing');
    return { manifest, release: () => held.splice(0).map((blob) => blob.release()) };
  }

  async renderInPlace(scene, settings, work) {
    await new Promise(setImmediate);
    this.rendered.push(work);
    return { ...renderToy(scene.manifest, settings, work), release() {} };
  }
}

export function renderToy(manifest, settings, { rect, sampleStart, sampleEnd, earlierSums }) {
  const channels = channelCount(settings);
  const salt = Number.parseInt(manifest.root.slice(0, 7), 16) + settings.seed;
  const sums = sampleStart > 0 ? earlierSums.slice() : new Float32Array(rect.width * rect.height * channels);
  let work = 0;
  for (let y = rect.y, at = 0; y < rect.y + rect.height; y++) {
    for (let x = rect.x; x < rect.x + rect.width; x++) {
      work += (sampleEnd - sampleStart) * 2000 * (1 + (((x >> 3) + (y >> 3)) % 4));
      for (let channel = 0; channel < channels; channel++, at++) {
        for (let sample = sampleStart; sample < sampleEnd; sample++) {
          const bits = Math.imul(salt + x * 7919 + y * 104729 + channel * 31 + sample * 977, 0x9e3779b1) >>> 0;
          sums[at] += Math.fround(bits / 2 ** 32 / (1 << (bits % 13)));
        }
      }
    }
  }
  return { sums, work, seconds: 0.001 };
}

/** A share of a display frame. A pixel's four bytes are the bits of its first sum, so any slip shows. */
export function toyShare({ stripes }, manifest) {
  const sums = new Float32Array(4 * pixelsIn(stripes));
  const refine = ({ settings, sampleStart, sampleEnd }) => {
    let work = 0;
    for (const { index, x, y, length } of runsOf(stripes, settings)) {
      const earlierSums = sums.subarray(4 * index, 4 * (index + length));
      const rect = { x, y, width: length, height: 1 };
      const run = renderToy(manifest, settings, { rect, sampleStart, sampleEnd, earlierSums });
      earlierSums.set(run.sums);
      work += run.work;
    }
    return { bytes: displayed(sums), work };
  };
  return { refine, release() {} };
}

export const displayed = (sums) => new Uint8Array(sums.filter((_, index) => index % 4 === 0).buffer);

/** The frame as one thread renders it, in one piece. */
export function renderAlone(
  manifest,
  settings,
  region = { x: 0, y: 0, width: settings.width, height: settings.height },
) {
  const frame = new Frame({ ...region, channels: channelCount(settings) });
  const { sums } = renderToy(manifest, settings, { rect: region, sampleStart: 0, sampleEnd: settings.spp });
  frame.put(region, sums, settings.spp);
  return frame;
}

export const fingerprint = (frame) => `${sha256(frame.sums)} ${sha256(frame.samples)}`;
