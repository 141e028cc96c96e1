// The first promise: however a frame is split and carried, its EXR is the same, bit for bit.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CORNELL, renderJson, scratch } from './support/command.js';

const FRAME = [CORNELL, '--size', '53x37', '--spp', '11', '--bounces', '4'];

/** The picture and its passes. */
async function exrOf(flags) {
  const folder = scratch();
  const report = await renderJson(folder, [...FRAME, '-o', 'a.exr', ...flags.split(' ')]);
  const names = readdirSync(folder).filter((name) => name.endsWith('.exr'));
  return { report, exr: Buffer.concat(names.sort().map((name) => readFileSync(join(folder, name)))) };
}

const references = new Map();

async function referenceFor(picture) {
  if (!references.has(picture))
    references.set(picture, (await exrOf(`${picture} --nodes 1 --threads 1 --tile 64`)).exr);
  return references.get(picture);
}

const PLAIN = '--seed 1';
const BIASED = '--seed 1 --spp 70 --noise 0.1 --clamp 2 --passes albedo,normal,depth,cryptomatte';
const LAYERS =
  '--multilayer --floor --passes position,motion,alpha,shadow,emission,diffuse,specular,transmission,cryptomatte';

test.each([
  [PLAIN, '--nodes 3 --threads 2 --tile 7'],
  [PLAIN, '--nodes 32 --threads 3'],
  [PLAIN, '--nodes 3 --tile 13 --progressive'],
  [PLAIN, '--nodes 3 --transport tcp --threads 4 --tile 9 --queues 3 --buffers per-peer --progressive'],
  [PLAIN, '--nodes 4 --flow-control none --link 10GbE'],
  [`${LAYERS} --shutter 0.5 --frames 2-2 --turn-frames 20`, '--nodes 3 --threads 2 --tile 7 --progressive'],
  [BIASED, '--nodes 5 --threads 2 --tile 7 --progressive'],
])('%s gives the same EXR with %s', async (picture, split) => {
  const { exr, report } = await exrOf(`${picture} ${split}`);
  expect(exr.equals(await referenceFor(picture))).toBe(true);
  expect(report.nodes.length).toBeGreaterThan(0);
});

test('packets that are lost and sent again give the same EXR', async () => {
  const { exr, report } = await exrOf(`${PLAIN} --nodes 16 --loss 1% --routing adaptive --queues 2`);
  expect(report.transport.retransmittedBytes).toBeGreaterThan(0);
  expect(exr.equals(await referenceFor(PLAIN))).toBe(true);
});

test('another seed gives another EXR', async () => {
  expect((await exrOf('--seed 2')).exr.equals(await referenceFor(PLAIN))).toBe(false);
});

test('every tile and the scene cross the transport, and simulated time is labelled', async () => {
  const { report } = await exrOf('--nodes 3 --tile 8');
  const sum = (field) => report.nodes.reduce((total, node) => total + node[field], 0);
  expect(sum('tiles')).toBeGreaterThanOrEqual(7 * 5);
  expect(sum('bytesSent')).toBeGreaterThan(53 * 37 * 16);
  for (const node of report.nodes) expect(node.bytesReceived).toBeGreaterThan(4096);
  expect(report).toMatchObject({ transport: { name: 'sim', rnrNaks: 0, retransmittedBytes: 0 }, resumedTiles: 0 });
  expect(report.simulated.frameSeconds).toBeGreaterThan(0);
  expect(report.seconds.total).toBeGreaterThan(report.seconds.load + report.seconds.render);
});
