import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cellsFromCentre, cellsInHilbertOrder, evenRects } from '../dist/scheduler/rects.js';
import { Scheduler } from '../dist/scheduler/scheduler.js';
import { samplesIn, TileQueue } from '../dist/scheduler/tile-queue.js';

const regions = fc.record({
  x: fc.nat(40),
  y: fc.nat(40),
  width: fc.integer({ min: 1, max: 150 }),
  height: fc.integer({ min: 1, max: 90 }),
});

function* pixelsOf(rect, region) {
  for (let y = rect.y; y < rect.y + rect.height; y++) {
    for (let x = rect.x; x < rect.x + rect.width; x++) yield (y - region.y) * region.width + x - region.x;
  }
}

const take = (queue, engines, power = 1) => queue.take({ engines, power: engines * power }, power);

function drain(queue, threads, power) {
  const tasks = [];
  for (let task = take(queue, threads, power); task; task = take(queue, threads, power)) tasks.push(task);
  return tasks;
}

const planOf = (width, height, spp, more = {}) => ({
  frameId: 0,
  region: { x: 0, y: 0, width, height },
  spp,
  progressive: false,
  ...more,
});

describe('cutting tiles', () => {
  test('every sample of every pixel is handed out once and in order, from any resumed state', () => {
    const plans = fc.record({
      region: regions,
      spp: fc.integer({ min: 1, max: 3000 }),
      progressive: fc.boolean(),
      tile: fc.option(fc.integer({ min: 3, max: 70 }), { nil: undefined }),
    });
    const property = fc.property(plans, fc.integer({ min: 1, max: 64 }), fc.nat(60), (plan, threads, stopAfter) => {
      const done = { ...plan.region, samples: new Uint32Array(plan.region.width * plan.region.height) };
      const run = (queue, limit) => {
        for (let task = take(queue, threads); task && limit-- > 0; task = take(queue, threads)) {
          const { sampleStart, sampleEnd } = task;
          for (const pixel of pixelsOf(task.rect, plan.region)) {
            if (done.samples[pixel] !== sampleStart) throw new Error(`pixel ${pixel} is out of order`);
            done.samples[pixel] = sampleEnd;
          }
          queue.finish(task, 1);
        }
        return queue;
      };
      run(new TileQueue({ ...plan, frameId: 0 }), stopAfter);
      const resumed = new TileQueue({ ...plan, frameId: 0, tile: undefined, progressive: !plan.progressive, done });
      return run(resumed, Infinity).unfinishedSamples === 0 && done.samples.every((count) => count === plan.spp);
    });
    fc.assert(property, { seed: 1, numRuns: 150 });
  });

  test('a given tile size is kept to the end', () => {
    const tasks = drain(new TileQueue(planOf(640, 480, 64, { tile: 16 })), 32);
    expect(tasks.map(({ rect }) => `${rect.width}x${rect.height}`)).toEqual(Array(1200).fill('16x16'));
  });

  test.each([1, 8, 64])('automatic tiles give each of %i threads several, and shrink at the end', (threads) => {
    const sizes = drain(new TileQueue(planOf(1920, 1080, 256)), threads).map(samplesIn);
    expect(sizes.length / threads).toBeGreaterThanOrEqual(16);
    expect(sizes.at(-1)).toBeLessThanOrEqual((1920 * 1080 * 256) / threads / 30);
    expect(drain(new TileQueue(planOf(320, 240, 16)), threads).length / threads).toBeGreaterThanOrEqual(4);
  });

  test('a large fleet gets no more tiles than its coordinator can take', () => {
    const tiles = (secondsPerSample) => drain(new TileQueue(planOf(1920, 1080, 1), secondsPerSample), 512).length;
    expect(tiles(1e-6)).toBeLessThan(512);
    expect(tiles(1e-3)).toBeGreaterThanOrEqual(4 * 512);
  });

  test('the tiles of a frame are as many for nodes of 64 threads as for nodes of one', () => {
    const tiles = (power) => drain(new TileQueue(planOf(1920, 1080, 16 * power)), 16, power).length;
    expect(tiles(64)).toBe(tiles(1));
  });

  test('looking ahead does not change the tiles', () => {
    const peeked = new TileQueue(planOf(300, 200, 500));
    peeked.peek(70, { engines: 3, power: 3 });
    expect(drain(peeked, 3)).toEqual(drain(new TileQueue(planOf(300, 200, 500)), 3));
  });

  test('cells start at the centre', () => {
    const [first] = cellsFromCentre({ x: 0, y: 0, width: 50, height: 30 }, 10);
    expect(first).toEqual({ x: 20, y: 10, width: 10, height: 10 });
  });

  test('a rectangle of mixed passes divides into even ones', () => {
    const counts = { x: 4, y: 8, width: 3, height: 3, samples: Uint32Array.of(1, 1, 2, 1, 1, 2, 4, 4, 4) };
    expect(evenRects(counts, counts)).toEqual([
      { rect: { x: 4, y: 8, width: 2, height: 2 }, samples: 1 },
      { rect: { x: 6, y: 8, width: 1, height: 2 }, samples: 2 },
      { rect: { x: 4, y: 10, width: 3, height: 1 }, samples: 4 },
    ]);
  });
});

describe('leases', () => {
  function start(threadsByNode, plan, tilesInFlight) {
    const time = { nowMs: 0 };
    const scheduler = new Scheduler(() => time.nowMs, 0);
    for (const [id, threads] of threadsByNode.entries()) scheduler.addNode(id, [{ threads, speed: 1 }]);
    scheduler.addFrame(
      plan,
      threadsByNode.map((_, nodeId) => ({ nodeId, index: 0 })),
      tilesInFlight,
    );
    return { scheduler, time, first: scheduler.takeActions() };
  }
  const tiles = (count, more) => planOf(8 * count, 8, 1, { tile: 8, ...more });

  test('every thread gets one before any gets one in advance', () => {
    const { first } = start([1, 2], tiles(100));
    expect(first.map(({ nodeId }) => nodeId)).toEqual([0, 1, 1, 0, 0, 1, 1, 1]);
    expect(start([1, 2], tiles(100), 1).first).toHaveLength(3);
  });

  test('fewer are held in advance as the tiles run out', () => {
    const held = (count) => start([1, 1], tiles(count)).first.length;
    expect([100, 12, 4].map(held)).toEqual([6, 4, 2]);
  });

  test("a lost node's tasks go to others first, and its leases are void", () => {
    const { scheduler, first } = start([1, 1], tiles(100), 1);
    expect(scheduler.removeNode(0)).toBe(1);
    scheduler.addNode(0, [{ threads: 1, speed: 1 }]);
    expect(scheduler.taskOf(0, first[0].leaseId)).toBeUndefined();
    scheduler.finish(1, first[1].leaseId, 1, 1);
    expect(scheduler.takeActions()).toMatchObject([{ kind: 'lease', nodeId: 1, task: first[0].task }]);
  });

  test('a straggler is raced once it is overdue, and the loser is cancelled', () => {
    const { scheduler, time, first } = start([1, 1], tiles(2));
    time.nowMs = 10;
    scheduler.finish(0, first[0].leaseId, 1, 1);
    let actions = [];
    while (actions.length === 0) {
      time.nowMs = scheduler.nextReviewMs;
      scheduler.review();
      actions = scheduler.takeActions();
    }
    expect(time.nowMs).toBeGreaterThan(20);
    expect(time.nowMs).toBeLessThan(40);
    expect(actions).toMatchObject([{ kind: 'lease', nodeId: 0, task: first[1].task }]);
    scheduler.finish(0, actions[0].leaseId, 1, 1);
    expect(scheduler.takeActions()).toEqual([
      { kind: 'cancel', nodeId: 1, leaseId: first[1].leaseId },
      { kind: 'frame-done', frameId: 0 },
    ]);
  });

  test('a failed task is tried elsewhere, and fails its frame the third time', () => {
    const { scheduler, first } = start([1, 1], tiles(1));
    const nodes = [];
    let [action] = first;
    while (action.kind === 'lease') {
      nodes.push(action.nodeId);
      scheduler.fail(action.nodeId, action.leaseId, 'boom');
      [action] = scheduler.takeActions();
    }
    expect(nodes).toEqual([0, 1, 0]);
    expect(action).toMatchObject({ kind: 'frame-failed', reason: 'boom', attempts: 3 });
  });

  test('an earlier frame is served before a later one, which fills its tail', () => {
    const { scheduler, first } = start([1], tiles(2), 1);
    scheduler.addFrame(tiles(2, { frameId: 1 }), [{ nodeId: 0, index: 0 }], 1);
    const frames = [];
    for (let [lease] = first; lease; lease = scheduler.takeActions().find(({ kind }) => kind === 'lease')) {
      frames.push(lease.task.frameId);
      scheduler.finish(0, lease.leaseId, 1, 1);
    }
    expect(frames).toEqual([0, 0, 1, 1]);
  });
});

describe("keeping each node's tiles together", () => {
  const together = { keepsTogether: () => true };

  test('each square of the Hilbert order is beside the one before', () => {
    const cells = cellsInHilbertOrder({ x: 0, y: 0, width: 160, height: 160 }, 10);
    const steps = cells.slice(1).map(({ x, y }, i) => Math.abs(x - cells[i].x) + Math.abs(y - cells[i].y));
    expect(steps).toEqual(Array(255).fill(10));
  });

  test('every sample is handed out once and in order, whoever asks and however far ahead anyone has looked', () => {
    const turns = fc.array(fc.record({ node: fc.nat(4), peek: fc.nat(6) }), { minLength: 1 });
    const property = fc.property(regions, fc.boolean(), turns, (region, progressive, turns) => {
      const queue = new TileQueue({ frameId: 0, region, spp: 50, progressive, ...together });
      const samples = new Uint32Array(region.width * region.height);
      const fleet = { engines: 5, power: 5 };
      for (let turn = 0; queue.unfinishedSamples > 0; turn++) {
        const { node, peek } = turns[turn % turns.length];
        if (peek > 0) queue.peek(peek, fleet);
        const task = queue.take(fleet, 1, () => true, node);
        for (const pixel of pixelsOf(task.rect, region)) {
          if (samples[pixel] !== task.sampleStart) return false;
          samples[pixel] = task.sampleEnd;
        }
        queue.finish(task, 1, node);
      }
      return samples.every((count) => count === 50);
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test('four equal nodes each keep to a quarter of the picture, in every pass', () => {
    const queue = new TileQueue(planOf(256, 256, 4, { tile: 16, progressive: true, ...together }));
    const quarters = [0, 1, 2, 3].map(() => [0, 0, 0, 0]);
    for (let turn = 0; queue.unfinishedSamples > 0; turn++) {
      const task = queue.take({ engines: 4, power: 4 }, 1, () => true, turn % 4);
      quarters[turn % 4][(task.rect.x >> 7) + 2 * (task.rect.y >> 7)]++;
      queue.finish(task, 1, turn % 4);
    }
    for (const counts of quarters) expect(Math.max(...counts)).toBeGreaterThan(0.9 * 3 * 64);
  });
});
