import assert from 'node:assert/strict';
import type { SharedReceiveQueue } from '../../verbs/queues.js';
import { assertRefused, range } from '../expect.js';
import type { Attributes, CheckGroup, Rig } from '../rig.js';
import type { Side } from '../side.js';
import { pause } from '../waiting.js';

const DEPTH = 6;

interface Sharing {
  srq: SharedReceiveQueue;
  /** Two connections, whose second ends share the queue. */
  pairs: [Side, Side][];
  /** Receive `id` is the 8 bytes at 8 × `id` in the first pair's responder. */
  post(...ids: number[]): void;
}

async function share(rig: Rig, attributes?: Attributes): Promise<Sharing> {
  const domain = rig.second.allocateProtectionDomain();
  const srq = domain.createSharedReceiveQueue({ depth: DEPTH });
  const connect = (): Promise<[Side, Side]> => rig.connect(...rig.sides({}, { domain, srq }), attributes);
  const pairs = [await connect(), await connect()];
  const post = (...ids: number[]): void =>
    srq.postReceive(ids.map((id) => ({ id, segments: pairs[0][1].slice(8 * id, 8) })));
  return { srq, pairs, post };
}

/** Sends one message, which must take receive `id`. */
async function deliver([a, b]: [Side, Side], id: number): Promise<void> {
  a.post(id, 'send');
  await a.sends.expect('success', id);
  const [completion] = await b.receives.take();
  assert.deepEqual([completion.id, completion.status, completion.queuePairNumber], [id, 'success', b.queuePair.number]);
}

export const sharedReceives: CheckGroup = {
  async 'queue pairs take receives from it in turn'(rig) {
    const { pairs, post } = await share(rig);
    post(...range(4));
    for (const id of range(4)) await deliver(pairs[id % 2], id);
    pairs[0][1].expectMemory(
      ...range(4).map((id): [number, Uint8Array] => [8 * id, pairs[id % 2][0].memory.subarray(0, 8)]),
    );
  },

  async 'it holds exactly its depth, and its queue pairs take no receives of their own'(rig) {
    const { srq, pairs, post } = await share(rig);
    assert.equal(srq.depth, DEPTH);
    assertRefused('queue-full', () => post(...range(DEPTH + 1, 10)));
    post(...range(DEPTH));
    assertRefused('queue-full', () => post(DEPTH));
    assertRefused('invalid-argument', () => pairs[0][1].receive(1));
    await deliver(pairs[0], 0);
    post(DEPTH);
  },

  async 'when it is empty, a sender is told that the receiver is not ready'(rig) {
    const [[a]] = (await share(rig, { rnrRetry: 0 })).pairs;
    a.post(1, 'send');
    await a.sends.expect('rnr-retry-exceeded', 1);
  },

  async 'the limit event comes once for each arming, when fewer than the limit remain'(rig) {
    const { srq, pairs, post } = await share(rig);
    const [, b] = pairs[0];
    post(...range(DEPTH));
    assertRefused('invalid-argument', () => srq.armLimit(DEPTH + 1));
    srq.armLimit(4);
    for (const id of range(DEPTH)) {
      const remaining = DEPTH - 1 - id;
      if (remaining === 0) srq.armLimit(1);
      await deliver(pairs[0], id);
      if (remaining === 3 || remaining === 0) await b.expectEvent('srq-limit-reached', srq);
      await pause(b.device.clock);
      assert.equal(b.events.length, 0, `an event came with ${remaining} receives left`);
    }
  },

  async 'a failed queue pair says once that it has let go, and leaves the receives to the others'(rig) {
    const { pairs, post } = await share(rig);
    const [[a, b], survivors] = pairs;
    post(0, 1);
    a.queuePair.postSend([a.request(1, 'write', b.at(-8)), a.request(2, 'send')]);
    await b.expectEvent('last-wqe-reached', b.queuePair);
    b.queuePair.modify({ state: 'error' });
    await b.expectNoCompletion();
    assert(!b.events.some(({ type }) => type === 'last-wqe-reached'), 'last-wqe-reached came twice');
    await deliver(survivors, 0);
  },

  async 'moving a queue pair to error lets go too, after its last completion'(rig) {
    const { pairs, post } = await share(rig);
    const [a, b] = pairs[0];
    let completedByThen = 0;
    b.device.onEvent(() => {
      completedByThen = b.receives.waiting.length;
    });
    post(0, 1);
    a.post(1, 'send');
    await a.sends.expect('success', 1);
    b.queuePair.modify({ state: 'error' });
    await b.expectEvent('last-wqe-reached', b.queuePair);
    assert.equal(completedByThen, 1);
  },
};
