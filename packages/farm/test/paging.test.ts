import { NO_PAGING, RUN_BYTES } from '@rayfabric/tracer';
import { simulate } from '@rayfabric/transport';
import { expect, test } from 'vitest';
import { homeOf } from '../dist/paging/homes.js';
import { PageExchange } from '../dist/paging/page-exchange.js';
import { PageServer } from '../dist/paging/page-server.js';
import { ThrashingWatch } from '../dist/paging/thrashing.js';
import { ClusterPages } from '../dist/paging/worker-paging.js';
import { noise, sha256 } from './support/toy-tracer.ts';

const RUNS = 60;
const blob = noise(RUNS * RUN_BYTES - 1000, 1);
const hash = sha256(blob);
const read = ({ offset, byteLength }) => blob.subarray(offset, offset + byteLength);
const runs = Array.from({ length: RUNS }, (_, run) => {
  const offset = run * RUN_BYTES;
  return { hash, offset, byteLength: Math.min(RUN_BYTES, blob.length - offset) };
});

/** Three nodes on a simulated fabric, each a home for up to `homeRuns`. */
async function withCluster(homeRuns, program) {
  const { fabric, endpoint } = await simulate({ hosts: 4, heartbeatTimeoutMs: 100 });
  const endpoints = [0, 1, 2, 3].map((host) => endpoint(host));
  const cluster = { served: 0, segments: [], warnings: [], faults: fabric.faults, endpoints };
  const origin = { read: (run) => ++cluster.served && read(run) };
  const server = new PageServer(origin, { nodes: [] }, () => {});
  const allocate = (size) => cluster.segments[cluster.segments.push(new Uint8Array(size)) - 1];
  await fabric.run(async () => {
    const onConnection = (connection) => connection.onMessage((request) => server.answer(request));
    const { address } = await endpoints[0].listen({ onConnection });
    const nodes = [];
    for (const own of endpoints.slice(1))
      nodes.push(
        new PageExchange(await own.connect(address), { allocate, warn: (text) => cluster.warnings.push(text) }),
      );
    for (const [id, node] of nodes.entries()) {
      node.id = id;
      const home = await node.beHome(homeRuns * RUN_BYTES);
      for (const each of nodes) each.setHome(id, home);
    }
    async function fetchAll(node) {
      for (const run of runs) {
        const into = Buffer.alloc(run.byteLength);
        await nodes[node].fetch(run, into, () => into.equals(read(run)));
        expect(into.equals(read(run))).toBe(true);
      }
    }
    await program(Object.assign(cluster, { nodes, fetchAll }));
  });
  for (const own of endpoints) own.close();
  fabric.close();
}

const homedAt = (node) => runs.filter((run) => homeOf(run, [0, 1, 2]) === node).length;

test('the coordinator sends each run once, and a run that has been found is read with no message', () =>
  withCluster(RUNS, async (cluster) => {
    await Promise.all([0, 1, 2].map(cluster.fetchAll));
    expect(cluster.served).toBe(RUNS);
    const { messagesSent } = cluster.endpoints[1].counters();
    await cluster.fetchAll(0);
    expect(cluster.endpoints[1].counters().messagesSent).toBe(messagesSent);
    expect(cluster.served).toBe(RUNS);
  }));

test('runs for which their home has no room come from the coordinator', () =>
  withCluster(5, async (cluster) => {
    for (const node of [0, 1]) await cluster.fetchAll(node);
    expect(cluster.served).toBe(3 * 5 + 2 * (RUNS - 3 * 5));
  }));

test("a home's memory that has gone bad is not believed", () =>
  withCluster(RUNS, async (cluster) => {
    await cluster.fetchAll(0);
    for (const segment of cluster.segments) segment.fill(7);
    await cluster.fetchAll(0);
    expect(cluster.served).toBe(2 * RUNS);
  }));

test('the runs of a home that has crashed get other homes, and no others move', () =>
  withCluster(RUNS, async (cluster) => {
    await cluster.fetchAll(0);
    cluster.faults.crash(3);
    for (const _ of [1, 2]) await cluster.fetchAll(0);
    expect(cluster.warnings).toEqual([expect.stringMatching(/cannot read pages from node 2/)]);
    const { served } = cluster;
    // Three were asked of the coordinator before the home was given up.
    expect(served).toBe(RUNS + homedAt(2) + 3);
    await cluster.fetchAll(0);
    expect(cluster.served).toBe(served);
  }));

test('thrashing is told once, with its cure, and of the frame that thrashed', () => {
  const warnings = [];
  let node = { ...NO_PAGING, sufficientMemory: 1.45 * 2 ** 30 };
  const watch = new ThrashingWatch(
    () => new Map([[0, node]]),
    (text) => warnings.push(text),
  );
  const count = (added) => {
    node = { ...node };
    for (const [key, value] of Object.entries(added)) node[key] += value;
  };
  function frame(added) {
    const watched = watch.begin();
    count(added);
    watched.checkAtEnd();
  }
  const slow = { misses: 1000, renderSeconds: 10, repeatedMisses: 900, repeatedMissSeconds: 8 };
  // One that was abandoned, then a resident one, one with first misses only, and one whose repeats are cheap.
  count(slow);
  for (const added of [{}, { ...slow, repeatedMisses: 10 }, { ...slow, repeatedMissSeconds: 2 }]) frame(added);
  expect(warnings).toEqual([]);
  for (const _ of [1, 2]) frame(slow);
  expect(warnings).toEqual([expect.stringMatching(/thrashed: 80% .* --memory 1.5GiB would/)]);
  frame({ ...slow, sufficientMemory: 2 ** 30 });
  expect(warnings[1]).toMatch(/--memory 2.5GiB/);
});

test('the memory that cures thrashing leaves as much for frames after the home has had its share', () => {
  const source = Object.assign(new ClusterPages(), { nodes: 2 });
  const blobs = [{ hash, size: 1000e6 }];
  source.reserve(blobs, 10e6);
  for (const wanted of [50e6, 600e6]) {
    const memory = wanted + source.reservedBeside(wanted);
    expect((memory - source.reserve(blobs, memory)) / wanted).toBeCloseTo(1);
  }
});
