import { expect, test } from 'vitest';
import { SimulatedMemory } from '../dist/local/simulated-memory.js';
import { noise, ToyTracer } from './support/toy-tracer.ts';

function setUp(nodes) {
  const tracer = new ToyTracer();
  const bytes = noise(2 ** 20, 'mesh');
  const [blob] = tracer.pack([bytes]).manifest.blobs;
  return { memory: new SimulatedMemory(tracer.blobs, nodes), blob, bytes };
}

test('a simulated node that missed a byte fails, though another received them all', () => {
  const { memory, blob, bytes } = setUp(2);
  const [sound, short] = [memory.reserve(blob), memory.reserve(blob)];
  sound.bytes.set(bytes);
  short.bytes.set(bytes.subarray(0, -1));
  expect(() => sound.commit()).not.toThrow();
  expect(() => short.commit()).toThrow('damaged on its way');
});

test('too many nodes for a copy each get no contents', () => {
  const { memory, blob } = setUp(1000);
  expect(ArrayBuffer.isView(memory.reserve(blob).bytes)).toBe(false);
});
