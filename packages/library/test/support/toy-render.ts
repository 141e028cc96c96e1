// Drives a checkpoint as a render does, with pixels that tell from which picture they came and how many samples they hold.
import { crc32 } from 'node:zlib';
import { Frame } from '@rayfabric/film';
import { expect } from 'vitest';
import { withCheckpoint } from '../../dist/checkpoint/checkpoint.js';

const [WIDTH, HEIGHT, CHANNELS] = [48, 32, 4];
export const TILES = 24;
export const RECORD_BYTES = 24 + 8 * 8 * 4 * CHANNELS;

export function provenanceWith({ scene = 'red', build = 'new', revision = 1, spp = 6, lookFrom, ...sampling }) {
  const identity = { packed: `${build} ${scene} ${lookFrom}`, content: `files:${scene}`, staging: { lookFrom } };
  return { revision, kernel: build, scene: identity, sampling, spp };
}

/** Resolves once the stored work is in the frame. The run then goes on only as it is told to. */
export async function startRun(output, { tile = 8, resume, keep, ...picture } = {}) {
  const provenance = provenanceWith(picture);
  const { spp } = provenance;
  const colour =
    crc32(JSON.stringify([provenance.scene.content, provenance.scene.staging, provenance.sampling])) % 4096;
  const frame = new Frame({ width: WIDTH, height: HEIGHT, channels: CHANNELS });
  const warnings = [];
  let end: { finish(value?: unknown): void; fail(reason: string): void };
  let ended: Promise<unknown>;
  const checkpoint = await new Promise((resolve, reject) => {
    const options = { output, provenance, resume, keep, onWarning: (message) => warnings.push(message) };
    ended = withCheckpoint(frame, options, (opened) => {
      resolve(opened);
      return new Promise((finish, fail) => {
        end = { finish, fail };
      });
    });
    ended.catch(reject);
  });

  /** Adds the missing samples to the first `count` tiles that lack any, and returns how many there were. */
  function render(count = Number.POSITIVE_INFINITY) {
    let rendered = 0;
    for (let y = 0; y < HEIGHT; y += tile) {
      for (let x = 0; x < WIDTH && rendered < count; x += tile) {
        const rect = { x, y, width: Math.min(tile, WIDTH - x), height: Math.min(tile, HEIGHT - y) };
        const lacking = pixelsOf(rect).filter((pixel) => frame.samples[pixel] < spp);
        for (const pixel of lacking) {
          const sum = frame.sums[CHANNELS * pixel] + (spp - frame.samples[pixel]) * (colour + pixel);
          frame.sums.fill(sum, CHANNELS * pixel, CHANNELS * (pixel + 1));
          frame.samples[pixel] = spp;
        }
        if (lacking.length === 0) continue;
        checkpoint.changed(rect);
        rendered++;
      }
    }
    return rendered;
  }

  return {
    frame,
    checkpoint,
    warnings,
    render,
    /** What the timer does every second. */
    async save() {
      await checkpoint.saving;
      checkpoint.saveIfIdle();
      await checkpoint.saving;
    },
    async interrupt() {
      end.fail('interrupted');
      await expect(ended).rejects.toBe('interrupted');
    },
    async finish() {
      const wrong = frame.sums.findIndex((sum, index) => sum !== spp * (colour + Math.floor(index / CHANNELS)));
      expect(wrong, 'the first wrong sum').toBe(-1);
      end.finish();
      await ended;
    },
  };
}

/** A whole run, whose picture is checked; or with `stopAfter`, one that is interrupted after that many tiles. */
export async function run(output, { stopAfter, ...options } = {}) {
  const job = await startRun(output, options);
  const rendered = job.render(stopAfter);
  await (stopAfter === undefined ? job.finish() : job.interrupt());
  const { resumedTiles, mixed } = job.checkpoint;
  return { rendered, resumedTiles, mixed, warnings: job.warnings };
}

function pixelsOf({ x, y, width, height }) {
  return Array.from({ length: width * height }, (_, at) => (y + Math.floor(at / width)) * WIDTH + x + (at % width));
}
