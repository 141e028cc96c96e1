import { describe, expect, test } from 'vitest';
import { randomNumbers } from '../support/scenes.js';
import { fitDirections, SIGNIFICANCE } from './chi-square.js';
import { shading, tilted } from './harness.js';

const { kernel, results, vector } = shading;

const CHANCES = [0.3, 0.05, 0, 0.15, 0.1, 0.02, 0.18, 0.2];
const MIXED = [0.5, 2, 5, 10, 30, 60, 100, 200];

function fit(sharpness, position, { distort = 0, ...options } = {}) {
  const random = randomNumbers(8);
  kernel.setReceiver(...position, 0, 0, 1);
  for (const lobe of CHANCES.keys())
    kernel.aimLobe(lobe, ...tilted(50 + 14 * lobe, 100 * lobe).map((x) => x * (2 + lobe)));
  const sums = CHANCES.map((_, lobe) => CHANCES.slice(0, lobe + 1).reduce((sum, chance) => sum + chance));
  for (const group of [0, 1]) {
    results.set([CHANCES, sums, sharpness].flatMap((values) => values.slice(4 * group, 4 * group + 4)));
    kernel.shapeLobes(group, results.byteOffset);
  }
  const sample = () => {
    kernel.sampleLobes(random(), random(), random());
    return vector(0);
  };
  return fitDirections({ sample, pdf: (wi) => kernel.lobesDensity(...wi) * (1 + distort * wi[1]) }, options);
}

describe("a guide's lobes", () => {
  test.each([
    [MIXED, [0, 0, 0]],
    [MIXED, [1, -0.5, 0.7]],
    [Array(8).fill(0.1), [0, 0, 0]],
  ])('of sharpness %j, seen from %j, give samples that follow their density', (sharpness, position) => {
    const { pValue, worstBin } = fit(sharpness, position);
    expect(pValue, worstBin).toBeGreaterThan(SIGNIFICANCE);
  });

  test('do so within a very sharp one', () => {
    const window = { polar: 50 / 180 - 0.02, azimuth: 0.48, size: 0.04 };
    const { pValue, worstBin } = fit(Array(8).fill(2000), [0, 0, 0], { window });
    expect(pValue, worstBin).toBeGreaterThan(SIGNIFICANCE);
  });

  test('fail with a wrong density', () => {
    expect(fit(MIXED, [0, 0, 0], { distort: 0.2 }).pValue).toBeLessThan(SIGNIFICANCE);
  });
});
