import { expect, test } from 'vitest';
import { loadKernel } from './support/load-kernel.js';

const MAX_SAMPLES = 2 ** 16;
const [CAMERA, LIGHT, BSDF] = [0, 1, 2];
/** Deep in a path, generators are random. */
const DEEP = [20, 21];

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

test.each([0, 1, 2, 10, 11, 20])('any first 2ⁿ samples of group %i fall one in each of 2ⁿ equal strips', (group) => {
  const all = points(1, 2 ** 13, group);
  for (const count of [2, 16, 64, 2 ** 13]) {
    for (let lane = 0; lane < 4; lane++) {
      const strips = Array.from({ length: count }, (_, i) => Math.floor(all[4 * i + lane] * count));
      expect(new Set(strips).size).toBe(count);
    }
  }
});

test.each([0, 5, 20])("a sample's four numbers in group %i are uniform and unrelated, from pixel to pixel", (group) => {
  const counts = new Array(3 ** 4).fill(0);
  const pixels = 100 * counts.length;
  for (let pixel = 0; pixel < pixels; pixel++) {
    const fourth = points(pixel, 4, group).subarray(12);
    counts[fourth.reduce((cell, u) => 3 * cell + Math.floor(3 * u), 0)]++;
  }
  // With 80 degrees of freedom, chance passes 125 once in a thousand times.
  expect(counts.reduce((sum, count) => sum + (count - 100) ** 2 / 100, 0)).toBeLessThan(125);
});

test('the first groups of a path are spread better against each other than deep ones, and those than chance', () => {
  const deep = variance(DEEP, 512, 1500);
  expect(variance([CAMERA, BSDF], 512, 1500)).toBeLessThan(0.5 * deep);
  expect(variance([LIGHT, BSDF], 512, 1500)).toBeLessThan(0.5 * deep);
  expect(deep).toBeLessThan(0.25 / 512);
});

test('two groups fill their joint space as the samples go on', () => {
  const side = 128;
  const [a, b] = [CAMERA, BSDF].map((group) => points(1, MAX_SAMPLES, group));
  const cellOf = (i: number) => Math.floor(a[4 * i] * side) * side + Math.floor(b[4 * i] * side);
  expect(new Set(Array.from({ length: MAX_SAMPLES }, (_, i) => cellOf(i))).size).toBeGreaterThan(0.95 * side ** 2);
});
