import assert from 'node:assert/strict';
import type { Segment } from '../../verbs/memory.js';
import { assertRefused } from '../expect.js';
import type { CheckGroup } from '../rig.js';
import type { Side } from '../side.js';

type Pieces = [offset: number, length: number][];

// Both are 9,000 bytes, out of order, and cut at other places than each other and than packets are.
const SOURCE: Pieces = [
  [20_000, 4999],
  [7, 0],
  [3, 1],
  [100, 4000],
];
const DESTINATION: Pieces = [
  [30_000, 13],
  [10_000, 8000],
  [0, 0],
  [1, 987],
];
const WHOLE: Pieces = [[500, 9000]];
const SEGMENTS = { maxSegments: 4 };

/** Every other piece goes through a second region, so that each segment's own key counts. */
function segmentsOf(side: Side, pieces: Pieces): Segment[] {
  const regions = [side.region, side.domain.registerMemory(side.memory, { localWrite: true })];
  return pieces.map(([offset, length], index) => ({ region: regions[index % 2], offset, length }));
}

function expectMoved(from: Side, source: Pieces, to: Side, destination: Pieces): void {
  const bytes = source.flatMap(([offset, length]) => Array.from(from.memory.subarray(offset, offset + length)));
  to.expectMemory(
    ...destination.map(([offset, length]): [number, Uint8Array] => [offset, Uint8Array.from(bytes.splice(0, length))]),
  );
}

export const scatterGather: CheckGroup = {
  async 'a Send is gathered from one list and scattered over another'(rig) {
    const [a, b] = await rig.pair(SEGMENTS);
    b.receive(1, segmentsOf(b, DESTINATION));
    a.post(2, 'send', { segments: segmentsOf(a, SOURCE) });
    assert.equal((await b.receives.take())[0].byteLength, 9000);
    expectMoved(a, SOURCE, b, DESTINATION);
  },

  async 'a Write gathers'(rig) {
    const [a, b] = await rig.pair(SEGMENTS);
    a.post(1, 'write', { ...b.at(500), segments: segmentsOf(a, SOURCE) });
    await a.sends.expect('success', 1);
    expectMoved(a, SOURCE, b, WHOLE);
  },

  async 'a Read scatters'(rig) {
    const [a, b] = await rig.pair(SEGMENTS);
    a.post(1, 'read', { ...b.at(500), segments: segmentsOf(a, DESTINATION) });
    await a.sends.expect('success', 1);
    expectMoved(b, WHOLE, a, DESTINATION);
  },

  async 'a list longer than the queue allows is refused'(rig) {
    const [a] = await rig.pair({ maxSegments: 3 });
    const segments = segmentsOf(a, SOURCE);
    assertRefused('invalid-argument', () => a.post(1, 'send', { segments }));
    assertRefused('invalid-argument', () => a.receive(2, segments));
    assertRefused('invalid-argument', () => rig.sides({ maxSegments: rig.capabilities.maxSegments + 1 }));
  },
};
