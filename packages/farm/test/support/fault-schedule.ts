import { once } from 'node:events';
import { Frame } from '@rayfabric/film';
import { expect } from 'vitest';
import { ToyFarm } from './toy-farm.ts';
import { displayed, fingerprint, noise, renderAlone, sha256, toySettings } from './toy-tracer.ts';

const HEARTBEAT_TIMEOUT_MS = 20;

function chance(seed) {
  const numbers = new Uint32Array(noise(4096, seed).buffer);
  let next = 0;
  const upTo = (limit) => (limit * numbers[next++]) / 2 ** 32;
  const below = (limit) => Math.floor(upTo(limit));
  return { upTo, below, pick: (...choices) => choices[below(choices.length)] };
}

/** Up to three overlapping frames, whose scenes share some blobs. */
function planFrames(farm, { below, pick }) {
  const shared = [noise(pick(100, 70_000), 'mesh'), noise(9000, 'texture')];
  return Array.from({ length: pick(1, 1, 2, 3) }, () => {
    const settings = toySettings({ width: 20 + below(30), height: 20 + below(20), spp: pick(3, 4, 7) });
    const whole = { x: 0, y: 0, width: settings.width, height: settings.height };
    const region = pick(whole, whole, { x: below(9), y: below(9), width: 11, height: 11 });
    const { manifest } = farm.tracer.pack([...shared, noise(300, `camera ${below(2)}`)]);
    const tiling = { tile: pick(undefined, 9, 13, 32), progressive: pick(false, false, false, true) };
    return { manifest, settings, region, ...tiling, tilesInFlight: pick(undefined, undefined, 1, 4) };
  });
}

/** A task fails at most twice, whoever tries it: a third time would rightly stop the job. */
function flakiness({ pick }) {
  const failures = new Map();
  const oneIn = pick(Number.POSITIVE_INFINITY, 5);
  return ({ frameId, rect, sampleStart }) => {
    const key = `${frameId} ${rect.x} ${rect.y} ${sampleStart}`;
    if ((rect.x + rect.y + sampleStart + 1) % oneIn !== 0 || failures.get(key) === 2) return undefined;
    failures.set(key, (failures.get(key) ?? 0) + 1);
    return new Error('a flaky tile');
  };
}

/** Refines a display, moves on part way, and abandons frames. Each frame that is shown must be right in every byte. */
async function view(farm, job, { manifest, settings: first }, { pick, upTo }) {
  let [coordinator, display, seed, samples] = [undefined, undefined, 0, 0];
  for (let shown = 0; shown < 6; ) {
    await job.coordinatorUp;
    if (coordinator !== farm.coordinator) [coordinator, display] = [farm.coordinator, farm.coordinator.openDisplay()];
    if (samples === first.spp || pick(false, false, true)) [seed, samples] = [seed + 1, 0];
    const settings = { ...first, seed };
    const moved = new AbortController();
    if (seed < 8 && pick(false, false, true)) farm.sleep(upTo(2)).then(() => signal.aborted || moved.abort());
    const signal = AbortSignal.any([job.interrupted.signal, moved.signal]);
    // A coordinator that has been killed does nothing more, and so is not told.
    const drawn = new AbortController();
    const killed = once(job.interrupted.signal, 'abort', drawn).then(() => Promise.reject(new Error('killed')));
    try {
      const frame = await Promise.race([
        display.draw({ manifest, settings, look: { exposure: 0 }, samples: ++samples }, moved.signal),
        killed,
      ]);
      expect(sha256(frame.pixels)).toBe(sha256(displayed(renderAlone(manifest, { ...settings, spp: samples }).sums)));
      frame.release();
      shown++;
    } catch (error) {
      if (!signal.aborted || error.name === 'AssertionError') throw error;
    } finally {
      drawn.abort();
    }
  }
}

async function runSchedule(seed) {
  const random = chance(seed);
  const { upTo, below, pick } = random;
  const workers = 1 + below(5);
  const transport = {
    seed,
    heartbeatTimeoutMs: HEARTBEAT_TIMEOUT_MS,
    eagerThreshold: pick(0, 512, 8192),
    queues: pick(1, 1, 3),
    buffers: pick('shared', 'per-peer'),
    recovery: pick('selective', 'go-back-n', 'whole-message'),
    link: pick('SDR', 'EDR', '10GbE'),
  };

  return ToyFarm.run({ hosts: workers + 1, transport }, async (farm) => {
    const { faults } = farm;
    const fails = flakiness(random);
    const crashed = new Set();
    const startWorker = (host) =>
      farm.startWorker(host, { threads: 1 + (host % 2), speed: (1 + ((seed + host) % 4)) / 4, fails });
    for (let host = 1; host <= workers; host++) {
      farm.sleep(pick(0, 0, upTo(30))).then(() => crashed.has(host) || startWorker(host));
    }

    const restartAfter = (host, restart) => {
      if (crashed.has(host)) return () => {};
      const heal = faults.crash(host);
      crashed.add(host);
      return () => {
        heal();
        crashed.delete(host);
        restart();
      };
    };
    const job = { interrupted: new AbortController(), coordinatorUp: Promise.resolve() };
    const killCoordinator = () => {
      if (crashed.has(0)) return () => {};
      let restarted = (_started) => {};
      job.coordinatorUp = new Promise((resolve) => {
        restarted = resolve;
      });
      job.interrupted.abort();
      job.interrupted = new AbortController();
      return restartAfter(0, () => restarted(farm.startCoordinator()));
    };
    for (let left = 1 + below(5); left > 0; left--) {
      const host = 1 + below(workers);
      const start = pick(
        () => restartAfter(host, () => startWorker(host)),
        () => faults.freeze(host),
        () => faults.partition([host]),
        () => faults.partition([0, host]),
        () => faults.freeze(0),
        () => faults.dropPackets(0.1),
        () => faults.reorderPackets(0.3, 0.5),
        killCoordinator,
      );
      // Scenes are delivered in the first millisecond, so some faults are aimed at that.
      const [atMs, forMs] = [upTo(pick(1, 10, 50)), upTo(pick(0.5, 4, 4) * HEARTBEAT_TIMEOUT_MS)];
      farm.sleep(atMs).then(async () => {
        const heal = start();
        await farm.sleep(forMs);
        heal();
      });
    }

    const renderToTheEnd = async (request) => {
      const frame = new Frame({ ...request.region, channels: 4 });
      for (;;) {
        await job.coordinatorUp;
        const { signal } = job.interrupted;
        try {
          return await farm.render({ ...request, frame, signal });
        } catch (error) {
          if (!signal.aborted) throw error;
        }
      }
    };
    const requests = planFrames(farm, random);
    const [frames] = await Promise.all([
      Promise.all(requests.map(renderToTheEnd)),
      view(farm, job, requests[0], random),
    ]);
    const alone = requests.map(({ manifest, settings, region }) => renderAlone(manifest, settings, region));
    expect(frames.map(fingerprint)).toEqual(alone.map(fingerprint));
    return farm.events;
  });
}

/** Runs the first `count` schedules, or the one in FAULT_SEED. Each must give the pixels of one node, exact and displayed. */
export async function checkSchedules(count) {
  const { FAULT_SEED } = process.env;
  const seen = { lostLeases: 0, rejoins: 0, retries: 0 };
  for (const seed of FAULT_SEED ? [Number(FAULT_SEED)] : Array(count).keys()) {
    const events = await runSchedule(seed).catch((cause) => {
      const replay = `FAULT_SEED=${seed} npx vitest run packages/farm/test/faults.test.ts`;
      throw new Error(`schedule ${seed} failed; replay it with: ${replay}`, { cause });
    });
    seen.lostLeases += events.some(({ event }) => event.leases > 0);
    seen.rejoins += events.some(({ event }) => event.rejoined);
    seen.retries += events.some(({ name }) => name === 'warning');
  }
  // The faults must really bite, or the schedules prove nothing.
  if (!FAULT_SEED)
    for (const [what, schedules] of Object.entries(seen)) expect(schedules, what).toBeGreaterThan(count / 10);
}
