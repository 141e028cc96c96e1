import fc from 'fast-check';
import { expect, test } from 'vitest';
import { StagingSlots } from '../dist/coordinator/staging.js';

const MiB = 2 ** 20;

test('slots are lent in turn, to one borrower at a time, and within the budget', () => {
  const sizes = fc.array(fc.constantFrom(64, 4096, MiB, 9 * MiB, 40 * MiB), { maxLength: 600, size: 'max' });
  const property = fc.property(sizes, (wanted) => {
    const slots = new StagingSlots({ allocate: (byteLength) => ({ byteLength }) });
    const lent = new Set();
    const served = [];
    for (const [index, bytes] of wanted.entries()) {
      slots.borrow(bytes, (slot) => {
        expect(slot.byteLength >= bytes && !lent.has(slot)).toBe(true);
        lent.add(slot);
        served.push(index);
        const lentBytes = [...lent].reduce((sum, { byteLength }) => sum + byteLength, 0);
        expect(lent.size === 1 || (lentBytes <= 32 * MiB && lent.size <= 256)).toBe(true);
      });
    }
    for (const slot of lent) {
      lent.delete(slot);
      slots.giveBack(slot);
    }
    expect(served).toEqual([...wanted.keys()]);
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});
