import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readProfile, retarget } from '../src/profile/profile.js';
import { workIn, workMapOf } from '../src/profile/work-map.js';
import { evenProfile, scratch } from './support.js';

const rendered = { width: 5, height: 3, spp: 2 };
const span = (length) => fc.tuple(fc.nat(length), fc.nat(length)).map(([a, b]) => [Math.min(a, b), Math.abs(a - b)]);

test.each([1, 3])("a rectangle's work is the sum of its pixels', in a frame %i times as wide", (scale) => {
  const frame = { width: 5 * scale, height: 3 * scale, spp: 8 };
  const counts = fc.array(fc.nat(1e6), { minLength: 15, maxLength: 15 });
  const addsUp = fc.property(counts, span(frame.width), span(frame.height), (work, [x, width], [y, height]) => {
    let sum = 0;
    for (let row = y; row < y + height; row++) {
      for (let column = x; column < x + width; column++)
        sum += work[Math.floor(row / scale) * 5 + Math.floor(column / scale)];
    }
    const map = workMapOf({ ...evenProfile(), frame, rendered, work });
    expect(workIn(map, { x, y, width, height })).toBeCloseTo(4 * sum, 3);
  });
  fc.assert(addsUp, { seed: 1 });
});

function saved(text) {
  const path = join(scratch(), 'mon profil é.json');
  writeFileSync(path, text);
  return readProfile(path);
}

test('a profile reads back, as saved or as an editor saves it again', async () => {
  const profile = evenProfile();
  expect(await saved(JSON.stringify(profile))).toEqual(profile);
  expect(await saved(`\uFEFF${JSON.stringify(profile, null, 2).replaceAll('\n', '\r\n')}`)).toEqual(profile);
});

test.each([
  [JSON.stringify(evenProfile()).slice(0, 99), /cut short/],
  [JSON.stringify({ ...evenProfile(), version: 2 }), /version: .*Expected 1 but received 2/],
  [JSON.stringify({ ...evenProfile(), work: [1, 2] }), /work: Expected one count a pixel/],
  [JSON.stringify({ ...evenProfile(), work: [-1] }), /work\.0/],
  [JSON.stringify(evenProfile({ costs: { workPerSecond: 0 } })), /costs\.workPerSecond/],
  ['[]', /format/],
])('refuses a broken profile, naming the place: %#', async (text, message) => {
  await expect(saved(text)).rejects.toMatchObject({ badInput: true, message: expect.stringMatching(message) });
});

test('a profile scales to another size, but not to another view', () => {
  expect(retarget(evenProfile(), { width: 512, height: 512 }).frame).toEqual({ width: 512, height: 512, spp: 1 });
  expect(() => retarget(evenProfile(), { width: 512, height: 256 })).toThrow(/another view/);
});
