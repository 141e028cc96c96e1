import { expect, test } from 'vitest';
import { findingsOf } from '../src/analysis/findings.js';
import { paceOf } from '../src/results.js';
import { sampleTimeline } from '../src/run/timeline.js';

const run = (settings, frameSeconds, more = {}) => ({
  settings: { nodes: 8, ...settings },
  simulated: true,
  frameSeconds,
  efficiency: 0.97,
  bufferBytes: 1,
  ...more,
});

test('names the settings that matter, and says plainly which do not', () => {
  const { headline, details } = findingsOf([
    run({ link: 'SDR', queues: 1 }, 3),
    run({ link: 'SDR', queues: 2 }, 3.012),
    run({ link: 'HDR', queues: 1 }, 1.002),
    run({ link: 'HDR', queues: 2 }, 1),
  ]);
  expect(headline).toMatch(
    /^Fastest: 8 nodes, --link HDR, at 1 s a frame \(simulated\); the bottleneck is rendering itself/,
  );
  expect(details).toEqual([
    '--link matters most on 8 nodes: there SDR takes 3.01× as long as HDR.',
    '--queues makes no difference: no frame time changes by more than 0.4%.',
  ]);
});

test('a simulated difference counts only if it is wider than the tail of the frame', () => {
  const timeShares = (waiting) => ({ compute: 1 - waiting, scene: 0, transfer: 0, coordinator: 0, waiting });
  const verdict = (waiting, seconds) =>
    findingsOf([1, seconds].map((each, queues) => run({ queues }, each, { timeShares: timeShares(waiting) }))).details;
  expect(verdict(0.08, 1.05)).toEqual([expect.stringMatching(/no difference.* 5%, which is within the luck/)]);
  expect(verdict(0.01, 1.05)).toEqual([expect.stringMatching(/5% longer/)]);
  expect(verdict(0.5, 1.2)).toEqual([expect.stringMatching(/20% longer/)]);
});

test('a coordinator that is swamped with messages leaves more to luck than one that is merging', () => {
  const verdict = (coordinatorMerging) =>
    findingsOf([1, 1.07].map((each, queues) => run({ queues }, each, { coordinatorBusy: 1, coordinatorMerging })));
  expect(verdict(0.1).details).toEqual([expect.stringMatching(/no difference/)]);
  expect(verdict(0.9).details).toEqual([expect.stringMatching(/7% longer/)]);
});

test('says up to how many nodes a setting is harmless', () => {
  const runs = [1, 8, 64].flatMap((nodes) => [
    run({ nodes, link: 'HDR' }, 1 / nodes),
    run({ nodes, link: 'SDR' }, nodes < 64 ? 1 / nodes : 0.1),
  ]);
  expect(findingsOf(runs).details.at(-1)).toMatch(
    /^--link makes no difference on up to 8 nodes, and matters most on 64/,
  );
});

test('says whether InfiniBand is worth it', () => {
  const verdict = (ethernetSeconds) =>
    findingsOf([
      ...['HDR', '10GbE', '100GbE'].map((link) => run({ link }, 8)),
      run({ nodes: 64, link: 'HDR' }, 1),
      run({ nodes: 64, link: '10GbE' }, 3),
      run({ nodes: 64, link: '100GbE' }, ethernetSeconds),
    ]).details.find((detail) => detail.startsWith('InfiniBand'));
  expect(verdict(1.01)).toMatch(/gains nothing over TCP here/);
  expect(verdict(1.5)).toMatch(/nothing over TCP on up to 8 nodes, and most on 64 .* HDR is 1.5× as fast as 100GbE/);
});

test('a measured difference counts only if it is wider than the repeats', () => {
  const measured = (queues, repeatSeconds) => run({ queues }, repeatSeconds[1], { simulated: false, repeatSeconds });
  expect(findingsOf([measured(1, [0.9, 1, 1.2]), measured(2, [1, 1.1, 1.2])]).details[0]).toMatch(/no difference/);
  expect(findingsOf([measured(1, [0.99, 1, 1]), measured(2, [1.1, 1.1, 1.11])]).details[0]).toMatch(/10% longer/);
});

test("a measured difference that the kernel's own speed explains is not a setting's", () => {
  const measured = (queues, seconds, kernelSeconds) =>
    run({ queues }, seconds, { simulated: false, repeatSeconds: [seconds], kernelSeconds });
  expect(findingsOf([measured(1, 1, 7), measured(2, 2, 14)]).details[0]).toMatch(/no difference.*noise/);
  expect(findingsOf([measured(1, 1, 7), measured(2, 2, 7)]).details[0]).toMatch(/2× as long/);
});

test('the cheapest way to a frame rate has the fewest nodes, and then the slowest link', () => {
  const runs = [
    run({ nodes: 64, link: '10GbE' }, 1 / 35),
    run({ nodes: 32, link: 'HDR' }, 1 / 40),
    run({ nodes: 32, link: 'QDR' }, 1 / 31),
    run({ nodes: 32, link: '10GbE' }, 1 / 20),
  ];
  expect(findingsOf(runs, 30).cheapest).toBe(runs[2]);
  expect(findingsOf(runs, 60).details[0]).toBe('Nothing here reaches 60 frames a second: the most is 40 (simulated).');
});

test('the pace leaves out the first frame, and those that overlapped it', () => {
  const spans = (...pairs) => pairs.map(([startSeconds, endSeconds]) => ({ startSeconds, endSeconds }));
  expect(paceOf(spans([0, 5], [5, 6], [6, 7], [7, 11]))).toEqual({
    firstFrameSeconds: 5,
    framesPerSecond: 0.5,
    medianSeconds: 1,
    p99Seconds: 4,
  });
  expect(paceOf(spans([0, 5], [0, 6], [5, 7], [6, 8]))).toMatchObject({ framesPerSecond: 1, medianSeconds: 2 });
});

test('a timeline keeps the proportions of activities that alternate within a step', () => {
  const spans = Array.from({ length: 1000 }, (_, second) => [
    { activity: 'compute', startSeconds: second, endSeconds: second + 0.75 },
    { activity: 'transfer', startSeconds: second + 0.75, endSeconds: second + 1 },
  ]).flat();
  const { steps } = sampleTimeline([{ spans }], 1000).nodes[0];
  expect(steps.replaceAll('0', '')).toBe('2'.repeat(60));
});
