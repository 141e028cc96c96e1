import { Readable } from 'node:stream';
import { setTimeout as realSleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { createSimulatedFabric } from '../../src/providers/sim/fabric.js';
import { connectPair, sleep } from './rig.js';

test('timers fire in order of time and then of setting, and time passes with no call to run', async () => {
  const { clock } = createSimulatedFabric();
  const fired = [];
  for (const [name, ms] of Object.entries({ c: 3_600_000, a: 5, b: 5 })) {
    clock.setTimer(ms, () => fired.push([name, clock.now()]));
  }
  clock.setTimer(1, () => fired.push('cancelled')).cancel();
  await sleep(clock, 3_600_001);
  expect(fired).toEqual([
    ['a', 5],
    ['b', 5],
    ['c', 3_600_000],
  ]);
});

test('no time passes while promises, ticks and streams have work to do', async () => {
  const { clock } = createSimulatedFabric();
  clock.setTimer(1e-6, () => {});
  for await (const _ of Readable.from(Array(100).keys())) await new Promise((resolve) => process.nextTick(resolve));
  expect(clock.now()).toBe(0);
});

test('held work stops the clock, and its outcomes come in the order of the calls however the work races', async () => {
  const fabric = createSimulatedFabric();
  const { clock } = fabric;
  const seen = [];
  await fabric.run(() =>
    Promise.all([
      sleep(clock, 1).then(() => seen.push('timer')),
      clock.hold(realSleep(20, 'slow')).then((value) => seen.push([value, clock.now()])),
      clock.hold(Promise.reject('quick')).catch((reason) => seen.push([reason, clock.now()])),
    ]),
  );
  expect(seen).toEqual([['slow', 0], ['quick', 0], 'timer']);
});

test('a program that nothing can wake is reported, even while heartbeats go on', async () => {
  const fabric = createSimulatedFabric();
  const never = new Promise(() => {});
  await expect(fabric.run(never)).rejects.toMatchObject({
    code: 'deadlock',
    message: expect.stringContaining('clock.hold'),
  });
  let beats = 0;
  const beat = () => fabric.clock.setTimer(1000, () => beat(beats++), { background: true });
  beat();
  await expect(fabric.run(never)).rejects.toMatchObject({ code: 'deadlock' });
  expect(beats).toBe(300);
  await realSleep(5);
  expect(beats).toBe(300);
});

test('a Send that never finds a receive is reported', async () => {
  const fabric = createSimulatedFabric();
  const stuck = fabric.run(async () => {
    const [a] = await connectPair(fabric, { minRnrTimer: 0 });
    a.post('send', 8);
    await a.take();
  });
  await expect(stuck).rejects.toThrow(/host0 keeps sending to host1, which posts no receive/);
  fabric.close();
});

test('run rejects at its time limit, with what a callback throws, and when the fabric is closed', async () => {
  const fabric = createSimulatedFabric();
  const { clock } = fabric;
  await expect(fabric.run(sleep(clock, 50), { timeLimitMs: 10 })).rejects.toMatchObject({ code: 'timed-out' });
  expect(clock.now()).toBe(10);
  clock.setTimer(1, () => JSON.parse('{'));
  await expect(fabric.run(sleep(clock, 50))).rejects.toThrow(SyntaxError);
  clock.setTimer(1, () => fabric.close());
  await expect(fabric.run(sleep(clock, 50))).rejects.toMatchObject({ code: 'closed' });
});

test("a charge delays its own process's posts and callbacks, and nobody else's", async () => {
  const fabric = createSimulatedFabric();
  await fabric.run(async () => {
    const [a, b] = await connectPair(fabric);
    const startMs = fabric.clock.now();
    const when = (promise) => promise.then(() => Number((fabric.clock.now() - startMs).toFixed(1)));
    const timers = [a, b].map(({ device }) => when(sleep(device.clock, 1)));
    b.receive(0, 8);
    a.device.clock.charge(5);
    a.post('send', 8);
    expect(await Promise.all([...timers, when(b.take())])).toEqual([5, 1, 5]);
  });
});

test.each([
  [1, 14],
  [4, 11],
])('on %i cores, 10 ms of computing with 4 ms charged meanwhile takes %i ms', async (cores, expectedMs) => {
  const fabric = createSimulatedFabric();
  const device = fabric.openDevice(0);
  device.clock.setTimer(3, () => device.clock.charge(4));
  await fabric.run(device.compute(10, cores));
  expect(fabric.clock.now()).toBeCloseTo(expectedMs, 5);
});
