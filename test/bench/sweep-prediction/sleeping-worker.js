// A real worker on real TCP whose engine sleeps for each order's counted work, so that dozens fit on two cores.
// node sleeping-worker.js ADDRESS PROFILE THREADS SPEED
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { openEndpoint } from '@rayfabric/transport';
import { SimulatedEngine } from '../../../packages/farm/dist/engine/simulated-engine.js';
import { SyntheticWorkload } from '../../../packages/farm/dist/replay/synthetic-workload.js';
import { serve } from '../../../packages/farm/dist/worker/worker.js';
import { readProfile } from '../../../packages/sweep/dist/profile/profile.js';
import { workMapOf } from '../../../packages/sweep/dist/profile/work-map.js';
import { workloadOf } from '../../../packages/sweep/dist/run/replay.js';

const [join, profilePath, threads, speed] = process.argv.slice(2);
const map = workMapOf(await readProfile(profilePath));
const endpoint = await openEndpoint({ transport: 'tcp' });
const [exact, display] = /** @type {const} */ (['f32', 'display']).map(
  (tileFormat) => new SyntheticWorkload(workloadOf(map, { nodes: 1, tileFormat }), endpoint),
);

/** Timers count whole milliseconds, so what one sleep overran is taken off the next. */
let overrunMs = 0;
const MAX_OVERRUN_MS = 2;

/** @param {number} wantedMs */
async function compute(wantedMs) {
  const [startMs, dueMs] = [performance.now(), wantedMs - overrunMs];
  overrunMs = 0;
  await sleep(Math.max(0, Math.round(dueMs)));
  overrunMs = Math.min(MAX_OVERRUN_MS, overrunMs + performance.now() - startMs - dueMs);
}

const engine = new SimulatedEngine(/** @type {any} */ ({ compute }), {
  threads: Number(threads),
  speed: Number(speed),
  tile: (order) => exact.tile(order),
  share: () => ({ refine: (order) => display.share(order), release() {} }),
});
const machine = { engines: [engine], blobs: exact.nodeStore, instance: randomUUID(), name: 'sleeper', onEvent() {} };
await serve(endpoint, machine, { join, token: process.env.RAYFABRIC_TOKEN });
endpoint.close();
