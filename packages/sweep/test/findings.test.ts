import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findingsOf } from '../src/analysis/findings.js';
import { paceOf } from '../src/results.js';
import { sampleTimeline } from '../src/run/timeline.js';

const run = (settings, frameSeconds, more = {}) => ({
  settings: { nodes: 8, transport: 'sim', link: 'EDR', ...settings },
  simulated: true,
  frameSeconds,
  efficiency: 0.97,
  bufferBytes: 1,
  ...more,
});
const failed = (settings) => run(settings, null, { error: 'node 3 lost its connection: RNR retries ran out' });
const measured = (settings, seconds, more = {}) =>
  run({}, seconds, { settings: { nodes: 8, transport: 'tcp', ...settings }, simulated: false, ...more });
const textsOf = (runs, targetFps) => findingsOf(runs, targetFps).map(({ text }) => text);
const textOf = (kind, runs, targetFps) => findingsOf(runs, targetFps).find((finding) => finding.kind === kind)?.text;

test('names the settings that matter, and says plainly which do not', () => {
  expect(
    textsOf([
      run({ link: 'SDR', queues: 1 }, 3),
      run({ link: 'SDR', queues: 2 }, 3.012),
      run({ link: 'HDR', queues: 1 }, 1.002),
      run({ link: 'HDR', queues: 2 }, 1),
    ]),
  ).toEqual([
    expect.stringMatching(/^Fastest: 8 nodes, --link HDR, at 1 s a frame \(simulated\); the bottleneck is rendering/),
    '--link matters: on 8 nodes, --queues 2, SDR takes 3.01× as long as HDR.',
    '--queues makes no difference: no time changes by more than 0.4%.',
  ]);
});

test('a difference counts only if it is wider than the repeats', () => {
  const repeated = (queues, repeatSeconds) => run({ queues }, repeatSeconds[1], { repeatSeconds });
  expect(textsOf([repeated(1, [0.9, 1, 1.2]), repeated(2, [1, 1.1, 1.2])])[1]).toMatch(/no clear effect.*seeds/);
  expect(textsOf([repeated(1, [0.99, 1, 1]), repeated(2, [1.1, 1.1, 1.11])])[1]).toMatch(/10% longer/);
});

test('says up to how many nodes a setting is harmless', () => {
  const runs = [1, 8, 64].flatMap((nodes) => [
    run({ nodes, link: 'HDR' }, 1 / nodes),
    run({ nodes, link: 'SDR' }, nodes < 64 ? 1 / nodes : 0.1),
  ]);
  expect(textOf('effect', runs)).toMatch(/on 64 nodes, SDR takes 6.4× .* no difference on up to 8 nodes/);
});

test('RDMA against TCP, and InfiniBand against RoCE, are asked apart', () => {
  const runs = [run({ link: 'EDR' }, 1), run({ link: '100GbE-RoCE' }, 1.09), run({ link: '100GbE' }, 3)];
  expect(textOf('rdma-against-tcp', runs)).toMatch(/both at 100 Gb\/s\. On 8 nodes, 100GbE takes 2.75× as long/);
  expect(textOf('infiniband-against-roce', runs)).toMatch(/On 8 nodes, 100GbE-RoCE takes 9% longer than EDR\.$/);
  expect(textOf('infiniband-against-roce', runs, 0.95)).toMatch(/only EDR reaches the target on 8 nodes/);
});

test('a failure is reported, and the flag that avoids it is in the headline', () => {
  const texts = textsOf([run({ recovery: 'selective' }, 1), failed({ recovery: 'whole-message' })]);
  expect(texts).toEqual([
    expect.stringContaining('--recovery selective'),
    expect.stringMatching(/^1 of 2 runs failed.*RNR/),
    expect.stringMatching(/^--recovery decides whether a run finishes/),
  ]);
  expect(textsOf([failed({})])[0]).toBe('No run finished.');
});

test('loss is never recommended', () => {
  expect(textsOf([run({ loss: 0 }, 1.01), run({ loss: 0.01 }, 1)])[0]).toMatch(/^Fastest with --loss 0: /);
});

test('mixed nodes are judged by their computing power, and not by their number', () => {
  const runs = [run({ nodes: 1, nodeSpeed: '1:3' }, 4), run({ nodes: 2, nodeSpeed: '1:3' }, 1.012)];
  expect(textOf('scaling', runs)).toMatch(/on 4× the computing power: 99% of the ideal/);
});

test("a simulation is labelled beside measurements, and its gap is the prediction's error", () => {
  const runs = [1, 2].flatMap((nodes) => [measured({ nodes }, 2 / nodes), run({ nodes, link: '10GbE' }, 1.8 / nodes)]);
  const texts = textsOf(runs);
  expect(texts[0]).toContain('(measured)');
  expect(textOf('prediction-error', runs)).toContain('10% too short');
  expect(texts.filter((text) => /--transport/.test(text))).toEqual([]);
  expect(texts.filter((text) => /as fast as/.test(text))).toEqual(
    ['Measured', 'Simulated'].map((label) => expect.stringMatching(`^${label}: `)),
  );
});

test("a measured difference that the kernel's own speed explains is not a setting's", () => {
  const timed = (settings, seconds, kernelSeconds) => measured(settings, seconds, { kernelSeconds, threads: 2 });
  expect(textOf('effect', [timed({ queues: 1 }, 1, 7), timed({ queues: 2 }, 2, 14)])).toBeUndefined();
  expect(textOf('effect', [timed({ queues: 1 }, 1, 7), timed({ queues: 2 }, 2, 7)])).toMatch(/2× as long/);
  expect(textOf('kernel-slowed', [timed({ nodes: 1 }, 1, 1), timed({ nodes: 4 }, 0.5, 2)])).toMatch(/kernel itself/);
});

test('a remedy that the table has tried is not advised', () => {
  const timeShares = { compute: 0.3, scene: 0, transfer: 0.7, coordinator: 0, waiting: 0 };
  const bound = { efficiency: 0.3, timeShares, hottestLinks: [{ name: 'a', busy: 0.99 }] };
  expect(textOf('remedy', [run({}, 1, bound)])).toMatch(/a faster --link or a smaller --tile-format/);
  expect(textOf('remedy', [run({}, 1, bound), run({ link: 'HDR' }, 1.1, bound)])).not.toContain('--link');
});

test('the cheapest way to a frame rate has the fewest nodes, and then the slowest link', () => {
  const runs = [
    run({ nodes: 64, link: '10GbE' }, 1 / 35),
    run({ nodes: 32, link: 'HDR' }, 1 / 40),
    run({ nodes: 32, link: 'QDR' }, 1 / 31),
    run({ nodes: 32, link: '10GbE' }, 1 / 20),
  ];
  expect(textOf('target', runs, 30)).toMatch(/is 32 nodes, --link QDR, which reaches 31/);
  expect(textOf('target', runs, 60)).toBe('No run reaches 60 frames a second: the most is 40.');
});

const AXES = { nodes: [1, 8, 32, 48], link: ['EDR', '100GbE', '100GbE-RoCE'], queues: [1, 4], loss: [0, 0.01] };
const isDone = ({ frameSeconds }) => frameSeconds !== null;
const agreeBut = (name, a, b) =>
  Object.keys(AXES).every((other) => other === name || a.settings[other] === b.settings[other]);

const tables = fc
  .record(Object.fromEntries(Object.entries(AXES).map(([name, all]) => [name, fc.subarray(all, { minLength: 1 })])))
  .chain((grid) => {
    const rows = Object.entries(grid).reduce(
      (so, [name, values]) => so.flatMap((row) => values.map((value) => ({ ...row, [name]: value }))),
      [{}],
    );
    const outcome = fc.constantFrom(1, 1, 1.01, 1.05, 1.09, 2, 5, null);
    return fc
      .array(outcome, { minLength: rows.length, maxLength: rows.length })
      .map((times) => rows.map((row, index) => (times[index] ? run(row, times[index]) : failed(row))));
  });

/** Each kind of claim, checked by brute force. `choices` are the rows with the least loss. */
const CHECKS = {
  fastest({ runs: [best], settings }, { choices }) {
    for (const row of choices.filter(isDone)) expect(best.frameSeconds).toBeLessThanOrEqual(row.frameSeconds);
    const copies = choices.filter((row) => settings.every((name) => row.settings[name] === best.settings[name]));
    for (const row of copies) expect(row.frameSeconds ?? Infinity).toBeLessThan(1.02 * best.frameSeconds);
  },
  target: ({ isReached }, { choices }) =>
    expect(isReached).toBe(choices.some((row) => isDone(row) && 1 / row.frameSeconds >= 0.96)),
  'too-many-nodes'({ runs: [fewer, more] }, { choices }) {
    expect(fewer.settings.nodes).toBeLessThan(more.settings.nodes);
    for (const row of choices.filter(isDone)) expect(fewer.frameSeconds).toBeLessThanOrEqual(row.frameSeconds);
  },
  'enough-nodes': ({ runs: [enough, best] }) => expect(enough.frameSeconds / best.frameSeconds).toBeLessThan(1.1001),
  scaling: ({ text }) => expect(Number(/([\d.]+)% of the ideal/.exec(text)?.[1] ?? 0)).toBeLessThanOrEqual(100),
  effect({ setting, runs: [faster, slower], harmlessUpTo = 0 }, { table }) {
    expect(agreeBut(setting, faster, slower)).toBe(true);
    expect(slower.frameSeconds / faster.frameSeconds).toBeGreaterThanOrEqual(1.02);
    expectNoEffect(
      setting,
      table.filter((row) => row.settings.nodes <= harmlessUpTo),
    );
  },
  'decides-success': ({ setting, runs: [good, bad] }) =>
    expect([agreeBut(setting, good, bad), isDone(good), isDone(bad)]).toEqual([true, true, false]),
  'no-effect': ({ settings }, { table }) => settings.map((name) => expectNoEffect(name, table)),
  'rdma-against-tcp': checkNetworks,
  'infiniband-against-roce': checkNetworks,
};

function expectNoEffect(name, rows) {
  for (const a of rows) {
    for (const b of rows.filter((row) => agreeBut(name, a, row))) {
      expect(isDone(a)).toBe(isDone(b));
      if (isDone(a)) expect(a.frameSeconds / b.frameSeconds).toBeLessThan(1.02);
    }
  }
}

function checkNetworks({ links, text }, { choices }) {
  const best = (link, nodes) =>
    Math.min(
      ...choices
        .filter(({ settings }) => settings.link === link && settings.nodes === nodes)
        .map((row) => row.frameSeconds ?? Infinity),
    );
  const gaps = AXES.nodes
    .map((nodes) => best(links[1], nodes) / best(links[0], nodes))
    .filter((gap) => gap > 0 && gap < Infinity);
  expect(text.includes(`${links[1]} takes`)).toBe(gaps.some((gap) => gap >= 1.02));
  expect(text.includes(`${links[0]} takes`)).toBe(gaps.some((gap) => 1 / gap >= 1.02));
}

test('every finding about a random table is true of it, and no failure goes unmentioned', () => {
  const seen = new Set();
  const holds = fc.property(tables, (table) => {
    const leastLoss = Math.min(...table.filter(isDone).map((row) => row.settings.loss));
    const choices = table.filter((row) => row.settings.loss === leastLoss);
    const findings = findingsOf(table, 0.96);
    for (const finding of findings) {
      seen.add(finding.kind);
      expect(finding.text).not.toMatch(/NaN|undefined|Infinity|null/);
      expect(table).toEqual(expect.arrayContaining(finding.runs));
      CHECKS[finding.kind]?.(finding, { table, choices });
    }
    const mentioned = findings.filter(({ kind }) => kind === 'failures').flatMap(({ runs }) => runs);
    expect(new Set(mentioned).size).toBe(table.filter((row) => !isDone(row)).length);
  });
  fc.assert(holds, { seed: 1, numRuns: 300 });
  expect([...seen]).toEqual(expect.arrayContaining(Object.keys(CHECKS)));
});

test('the pace leaves out the first frame, and those that overlapped it', () => {
  const spans = (...pairs) => pairs.map(([startSeconds, endSeconds]) => ({ startSeconds, endSeconds }));
  expect(paceOf(spans([0, 5], [5, 6], [6, 7], [7, 11]), 1)).toEqual({
    firstFrameSeconds: 5,
    framesPerSecond: 0.5,
    medianSeconds: 1,
    p99Seconds: 4,
  });
  expect(paceOf(spans([0, 5], [0, 6], [5, 7], [6, 8]), 2)).toMatchObject({ framesPerSecond: 1, medianSeconds: 2 });
});

test('a timeline keeps the proportions of activities that alternate within a step', () => {
  const spans = Array.from({ length: 1000 }, (_, second) => [
    { activity: 'compute', startSeconds: second, endSeconds: second + 0.75 },
    { activity: 'transfer', startSeconds: second + 0.75, endSeconds: second + 1 },
  ]).flat();
  const { steps } = sampleTimeline([{ spans }], 1000).nodes[0];
  expect(steps.replaceAll('0', '')).toBe('2'.repeat(60));
});
