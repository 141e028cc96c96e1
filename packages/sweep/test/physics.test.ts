// Whatever the settings, a simulated run must obey conservation laws.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planSweep } from '../dist/plan.js';
import { workMapOf } from '../dist/profile/work-map.js';
import { replay } from '../dist/run/replay.js';
import { linkOf, powerOf } from '../dist/settings.js';
import { evenProfile } from './support.js';

const [WIDTH, HEIGHT] = [256, 192];
const PIXEL_BYTES = { f32: 16, f16: 8, rgba8: 4, display: 4 };
const COSTS = {
  secondsPerMessage: 2e-5,
  secondsPerHandOver: 3e-5,
  decodeSecondsPerByte: { f32: 2e-10, f16: 8e-10, rgba8: 2e-9 },
};

async function simulate(seconds, wanted, frames, costs = COSTS) {
  const grid = Object.fromEntries(Object.entries(wanted).map(([name, value]) => [name, value ? [value] : []]));
  const [settings] = planSweep(grid, { frames, resident: true }).runs;
  const map = workMapOf(evenProfile({ seconds, width: WIDTH, height: HEIGHT, costs }));
  return replay(map, settings, { frames, resident: true });
}

const settings = fc.record({
  nodes: fc.integer({ min: 1, max: 6 }),
  nodeThreads: fc.constantFrom(1, 4, 64),
  nodeSpeed: fc.constantFrom(1, 0.5, '1:4'),
  link: fc.constantFrom('SDR', 'HDR', '10GbE', '100GbE', '100GbE-RoCE'),
  tile: fc.constantFrom(undefined, 64, 128),
  tileFormat: fc.constantFrom('f32', 'f16', 'display'),
  framesInFlight: fc.constantFrom(1, 2, 3),
  coordinatorSpeed: fc.constantFrom(1, 0.2),
  queues: fc.constantFrom(1, 2),
});

test('no link or thread does more than it can, and the rate does not depend on the number of frames', () =>
  fc.assert(
    fc.asyncProperty(settings, fc.constantFrom(1e-3, 0.05, 2), async (wanted, seconds) => {
      const [short, long] = [await simulate(seconds, wanted, 6), await simulate(seconds, wanted, 13)];
      for (const run of [short, long]) {
        const rate = run.pace.framesPerSecond;
        // Work that is under way when the measuring starts and ends need not cancel exactly.
        const most = wanted.framesInFlight > 1 ? 1.03 : 1.0001;
        const linkShare =
          (8 * rate * WIDTH * HEIGHT * PIXEL_BYTES[wanted.tileFormat]) / (1e9 * linkOf(run.settings).gigabitsPerSecond);
        expect(rate).toBeGreaterThan(0);
        expect(linkShare).toBeLessThan(most);
        expect((rate * seconds) / powerOf(run.settings)).toBeLessThan(most);
        const busy = [run.coordinatorBusy, run.nodeMainThreadBusy, ...run.hottestLinks.map((link) => link.busy)];
        expect(Math.max(...busy)).toBeLessThan(1.0001);
        // Little's law.
        expect(rate * run.pace.medianSeconds).toBeLessThan(1.35 * wanted.framesInFlight);
      }
      expect(Math.abs(short.pace.framesPerSecond / long.pace.framesPerSecond - 1)).toBeLessThan(0.08);
    }),
    { seed: 1, numRuns: Number(process.env.PHYSICS_RUNS ?? 30), endOnFailure: true },
  ));

test("a faster coordinator shortens a frame that it bounds, and a node's main thread is charged for its tiles", async () => {
  const wanted = { nodes: 4, nodeThreads: 64, tile: 16 };
  const slow = { secondsPerMessage: 1e-3 };
  const [plain, doubled] = await Promise.all(
    [1, 2].map((coordinatorSpeed) => simulate(1e-3, { ...wanted, coordinatorSpeed }, 2, slow)),
  );
  expect(plain.frameSeconds / doubled.frameSeconds).toBeGreaterThan(1.85);
  const handedOver = await simulate(1e-3, { ...wanted, nodes: 1 }, 2, { secondsPerHandOver: 1e-3 });
  expect(handedOver.frameSeconds / (192 * 1e-3)).toBeCloseTo(1, 1);
});

test("automatic tiles follow the profile's costs", async () => {
  const tilesAt = async (secondsPerMessage) =>
    (await simulate(0.2, { nodes: 6, tileFormat: 'f32' }, 2, { secondsPerMessage })).tiles;
  expect(await tilesAt(1e-6)).toBeGreaterThan(2 * (await tilesAt(2e-2)));
});
