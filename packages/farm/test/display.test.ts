import { replayFarm } from '@rayfabric/farm';
import { expect, test } from 'vitest';
import { ToyFarm } from './support/toy-farm.ts';
import { displayed, noise, renderAlone, sha256, toySettings } from './support/toy-tracer.ts';
import { nodes, workload } from './support/workload.ts';

/** Gives `program` a way to draw a frame, which is checked against one thread's. */
function withDisplay(hosts, program) {
  return ToyFarm.run({ hosts }, (farm) => {
    const { manifest } = farm.tracer.pack([noise(5000, 'mesh')]);
    const display = farm.coordinator.openDisplay();
    const draw = async (seed, samples, signal) => {
      const settings = toySettings({ width: 90, height: 61, spp: 64, seed });
      const startMs = farm.clock.now();
      const { pixels, shares, release } = await display.draw(
        { manifest, settings, look: { exposure: 0 }, samples },
        signal,
      );
      expect(sha256(pixels)).toBe(sha256(displayed(renderAlone(manifest, { ...settings, spp: samples }).sums)));
      release();
      return { shares, ms: farm.clock.now() - startMs };
    };
    return program(farm, draw);
  });
}

test('a node three times as fast comes to draw three quarters of each frame', () =>
  withDisplay(3, async (farm, draw) => {
    farm.startWorker(1);
    await farm.sleep(5);
    farm.startWorker(2, { speed: 3 });
    await farm.sleep(5);
    for (let seed = 0; seed < 5; seed++) await draw(seed, 1);
    expect((await draw(5, 1)).shares.get(1)).toBeCloseTo(0.75, 1);
  }));

test('nodes keep their sums, so one more sample costs one sample', () =>
  withDisplay(2, async (farm, draw) => {
    farm.startWorker(1);
    await draw(0, 1);
    const [eight, ninth] = [await draw(1, 8), await draw(1, 9)];
    expect(eight.ms / ninth.ms).toBeCloseTo(8, 0);
  }));

test('a new camera does not wait for the frame that it abandons', () =>
  withDisplay(2, async (farm, draw) => {
    farm.startWorker(1);
    await draw(0, 1);
    const [alone, moved] = [await draw(1, 1), new AbortController()];
    farm.sleep(alone.ms).then(() => moved.abort(new Error('moved')));
    await expect(draw(2, 64, moved.signal)).rejects.toThrow('moved');
    expect((await draw(3, 1)).ms).toBeLessThan(1.1 * alone.ms);
  }));

test('a picture goes on refining when a node dies and another joins', () =>
  withDisplay(4, async (farm, draw) => {
    for (const host of [1, 2]) farm.startWorker(host);
    await farm.sleep(5);
    expect((await draw(0, 2)).shares.size).toBe(2);
    farm.faults.crash(2);
    expect((await draw(0, 3)).shares.size).toBe(1);
    farm.startWorker(3);
    await farm.sleep(20);
    expect((await draw(0, 4)).shares.size).toBe(2);
  }));

test("the coordinator's messages for a frame are two a node, whatever its size", async () => {
  for (const [count, side] of [
    [2, 64],
    [2, 2048],
    [16, 2048],
  ]) {
    const options = {
      workload: workload(side, side, 1),
      nodes: nodes(count),
      tileFormat: 'display',
      warmUp: 2,
      frames: 3,
    };
    expect((await replayFarm(options)).coordinator).toMatchObject({ messages: 3 * 2 * count, tileBytes: 0 });
  }
});
