import type { FlatScene } from '@rayfabric/scene';
import { channelCount, createTracer, type RenderSettings, type Work } from '@rayfabric/tracer';
import { afterAll, expect } from 'vitest';

export const SETTINGS: RenderSettings = { width: 16, height: 16, spp: 64, bounces: 8, seed: 1, filter: 'box' };

export const wholeImage = ({ width, height, spp }: RenderSettings): Work => ({
  rect: { x: 0, y: 0, width, height },
  sampleStart: 0,
  sampleEnd: spp,
});

/** A tracer that lasts for the test file, and a way to get a whole picture from it. */
export function useTracer(threads = 1) {
  const tracer = createTracer({ threads });
  afterAll(() => tracer.close());

  async function render(scene: FlatScene, changes: Partial<RenderSettings> = {}) {
    const settings = { ...SETTINGS, ...changes };
    const packed = await tracer.pack(scene);
    const { sums, work } = await tracer.render(packed, settings, wholeImage(settings));
    packed.release();
    const channels = channelCount(settings);
    /** One channel's mean in each pixel. */
    const channel = (c = 0) =>
      Array.from({ length: sums.length / channels }, (_, i) => sums[i * channels + c] / settings.spp);
    return {
      sums,
      work,
      channel,
      at: (x: number, y: number, c = 0) => sums[(y * settings.width + x) * channels + c] / settings.spp,
      mean: (c = 0) => mean(channel(c)),
    };
  }

  return { tracer, render };
}

export const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

export function expectWithin(actual: number, expected: number, tolerance = 0.01): void {
  expect(Math.abs(actual / expected - 1), `${actual} against ${expected}`).toBeLessThan(tolerance);
}
