import { decodeTile, encodeTile, Frame, tileBytes } from '@rayfabric/film';
import fc from 'fast-check';
import { DataUtils } from 'three';
import { expect, test } from 'vitest';

test('tiles land where they lie, in a frame that is a region', () => {
  const frame = new Frame({ x: 10, y: 20, width: 3, height: 2, channels: 1 });
  frame.put({ x: 11, y: 20, width: 2, height: 2 }, Float32Array.of(1, 2, 3, 4), 1);
  frame.put({ x: 10, y: 21, width: 2, height: 1 }, Float32Array.of(10, 20), 2);
  expect([...frame.sums]).toEqual([0, 1, 2, 10, 20, 4]);
  expect([...frame.samples]).toEqual([0, 1, 1, 2, 2, 1]);
  expect([...frame.read({ x: 11, y: 20, width: 1, height: 2 })]).toEqual([1, 20]);
});

test('a tile outside the frame changes nothing', () => {
  const frame = new Frame({ width: 2, height: 2, channels: 1 });
  expect(() => frame.put({ x: 1, y: 0, width: 2, height: 1 }, Float32Array.of(1, 1), 1)).toThrow(/outside/);
  expect([...frame.sums]).toEqual([0, 0, 0, 0]);
});

test.each([
  ['f32', 16, () => 0],
  ['f16', 8, (mean) => mean / 2048 + 1e-7],
  // Half a step of the code, carried through the slope of the inverse curve.
  ['rgba8', 4, (mean) => (Math.sqrt(mean) * (1 + mean) ** 1.5) / 240 + 1e-5],
])('%s takes %i bytes a pixel and keeps its precision at any sample count', (format, bytes, tolerance) => {
  const property = fc.property(
    fc.float({ min: 0, max: 4, noNaN: true }),
    fc.constantFrom(1, 64, 65536),
    (mean, samples) => {
      const encoded = encodeTile(Float32Array.of(mean * samples, 0, 0, samples), samples, format);
      const [red, , , alpha] = decodeTile(encoded, samples, format);
      expect([encoded.length, tileBytes(4, format), alpha]).toEqual([bytes, bytes, samples]);
      expect(Math.abs(red / samples - mean)).toBeLessThanOrEqual(tolerance(mean));
    },
  );
  fc.assert(property, { seed: 1 });
});

test.each([
  ['f16', 65504],
  ['rgba8', 64],
])('%s holds a highlight at its brightest value', (format, brightest) => {
  const [red] = decodeTile(encodeTile(Float32Array.of(1e9, 0, 0, 1), 1, format), 1, format);
  expect(red).toBeCloseTo(brightest, 3);
});

test('f16 agrees with three.js on every finite half', () => {
  const halves = Uint16Array.from({ length: 2 ** 16 }, (_, half) => half).filter(
    (half) => (half & 0x7fff) < 0x7c00 && half !== 0x8000,
  );
  const values = Float32Array.from(halves, DataUtils.fromHalfFloat);
  const same = (a, b) => Buffer.copyBytesFrom(a).equals(Buffer.copyBytesFrom(b));
  expect(same(decodeTile(new Uint8Array(halves.buffer), 1, 'f16'), values)).toBe(true);
  expect(same(encodeTile(values, 1, 'f16'), halves)).toBe(true);
});
