import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Alarm, Timeline } from '../../src/fabric/network/timeline.js';

// Eighths of a nanosecond: ties, neighbouring ticks, both sides of the wheel's reach, and far beyond it.
const delays = fc
  .oneof(fc.nat(3), fc.nat(3000), fc.integer({ min: 65_525, max: 65_545 }), fc.nat(1_000_000))
  .map((ticks) => ticks / 8);

test('events fire in the order that a stable sort by time gives, however they are nested', () => {
  const plans = fc.array(fc.array(delays, { maxLength: 4 }), { minLength: 1, maxLength: 200, size: 'max' });
  fc.assert(
    fc.property(plans, fc.constantFrom(0, 1e13), (plan, startNs) => {
      const timeline = new Timeline();
      timeline.runUntil(startNs);
      const due = [];
      const fired = [];
      const event = {
        fire(subject) {
          fired.push({ subject, timeNs: timeline.nowNs });
          for (const delay of plan[subject] ?? []) add(delay);
        },
      };
      const add = (delay) => {
        timeline.at(timeline.nowNs + delay, event, due.length);
        due.push({ subject: due.length, timeNs: timeline.nowNs + delay });
      };
      add(0);
      timeline.runUntilIdle();
      expect(fired).toEqual(due.toSorted((a, b) => a.timeNs - b.timeNs));
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('an alarm rings once, at its latest setting, whether that is sooner or later', () => {
  const timeline = new Timeline();
  const rings = [];
  const alarm = new Alarm(timeline, () => rings.push(timeline.nowNs));
  for (const settings of [
    [500, 100],
    [1100, 1500],
    [2100, Infinity],
  ]) {
    for (const deadlineNs of settings) alarm.set(deadlineNs);
    timeline.runUntil(timeline.nowNs + 1000);
  }
  expect(rings).toEqual([100, 1500]);
  expect(timeline.busy).toBe(false);
});
