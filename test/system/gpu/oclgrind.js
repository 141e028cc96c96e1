// Renders a part of each of the probe's cases on the first OpenCL device, and prints those that differ from the processor's.
// Its argument is about how many samples each may have.
import { createTracer, listDevices } from '@rayfabric/tracer';
import { openDevice } from '../../../packages/tracer/dist/gpu/device.js';
import { probeCases } from '../../../packages/tracer/dist/gpu/probe.js';

const samples = Number(process.argv[2]);
const [device] = await listDevices();
// Oclgrind divides exactly, but does not say so.
const gpu = await openDevice({ ...device, shortcoming: undefined }, { hangSeconds: 600 });
const tracer = createTracer({ threads: 1 });
const differing = [];
for (const { name, scene, settings: full, work } of await probeCases(tracer)) {
  const spp = full.noise ? 17 : 1 + work.sampleStart;
  const height = full.noise ? 1 : Math.ceil(Math.sqrt(samples / 2));
  const settings = { ...full, spp, width: full.noise ? 5 : 2 * height, height };
  const part = { rect: { x: 0, y: 0, width: settings.width, height }, sampleStart: 0, sampleEnd: spp };
  if (work.earlierSums) {
    const { sums } = await tracer.render(scene, settings, { ...part, sampleEnd: work.sampleStart });
    Object.assign(part, { sampleStart: work.sampleStart, earlierSums: sums });
  }
  const [expected, got] = await Promise.all([{}, { gpu }].map((on) => tracer.render(scene, settings, part, on)));
  if (!Buffer.from(expected.sums.buffer).equals(Buffer.from(got.sums.buffer))) differing.push(name);
}
await Promise.all([gpu.close(), tracer.close()]);
console.log(JSON.stringify({ device: device.name, differing }));
