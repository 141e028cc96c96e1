import { expect, test } from 'vitest';
import { loadKernel } from './support/load-kernel.js';

const MAX_SAMPLES = 2 ** 16;
const [CAMERA, LIGHT, BSDF] = [0, 1, 2];
/** Deep in a path, these are only shuffled. */
const SHUFFLED = [9, 10];

const { kernel, allocate } = await loadKernel('sampler');
const scratch = allocate(2 ** 16);
kernel.start(scratch.byteOffset, scratch.length);
const { buffer, byteOffset } = allocate(16 * MAX_SAMPLES);

function points(seed: number, count: number, group: number): Float32Array {
  kernel.writePoints(byteOffset, seed, seed, count, group);
  return new Float32Array(buffer, byteOffset, 4 * count).slice();
}

/** The mean squared error in the volume, ½, on one side of a plane through both groups' first two dimensions. */
function variance(groups: number[], count: number, seeds: number): number {
  let sum = 0;
  for (let seed = 0; seed < seeds; seed++) {
    const [a, b] = groups.map((group) => points(seed, count, group));
    let inside = 0;
    for (let i = 0; i < a.length; i += 4) inside += Number(a[i] + a[i + 1] + b[i] + b[i + 1] < 2);
    sum += (inside / count - 0.5) ** 2;
  }
  return sum / seeds;
}

test.each([0, 1, 2, 6, 7, 20])('any first 2ⁿ samples of group %i fall one in each of 2ⁿ equal boxes', (group) => {
  const all = points(1, 2 ** 13, group);
  for (const bits of [1, 4, 6, 13]) {
    for (let across = 0; across <= bits; across++) {
      const [columns, rows] = [2 ** across, 2 ** (bits - across)];
      const boxOf = (i: number) => Math.floor(all[4 * i] * columns) * rows + Math.floor(all[4 * i + 1] * rows);
      expect(new Set(Array.from({ length: 2 ** bits }, (_, i) => boxOf(i))).size).toBe(2 ** bits);
    }
  }
});

test('the first groups of a path are spread better against each other than shuffled ones are', () => {
  const shuffled = variance(SHUFFLED, 512, 1500);
  expect(variance([CAMERA, BSDF], 512, 1500)).toBeLessThan(0.85 * shuffled);
  expect(variance([LIGHT, BSDF], 512, 1500)).toBeLessThan(0.85 * shuffled);
});

test('two groups fill their joint space past the samples that their orders cover', () => {
  const side = 128;
  const [a, b] = [CAMERA, BSDF].map((group) => points(1, MAX_SAMPLES, group));
  const cellOf = (i: number) => Math.floor(a[4 * i] * side) * side + Math.floor(b[4 * i] * side);
  // The 4,096 points of one run could reach only a quarter of the cells.
  expect(new Set(Array.from({ length: MAX_SAMPLES }, (_, i) => cellOf(i))).size).toBeGreaterThan(side ** 2 / 2);
});
