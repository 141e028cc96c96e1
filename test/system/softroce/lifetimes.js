import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { collectGarbage, kernelObjects, loopback, MiB, openVerbs, until, whole } from './support.js';

/** Posts work on new memory, and keeps no more than a weak hold on it. */
function postAndForget(domain, fill, post) {
  const memory = new Uint8Array(MiB).fill(fill);
  post(whole(domain.registerMemory(memory, { localWrite: true })));
  return new WeakRef(memory.buffer);
}

async function idleMsWhileWaiting(busyPoll) {
  const device = await openVerbs({ busyPoll });
  loopback(device);
  const before = performance.eventLoopUtilization();
  await setTimeout(200);
  const { idle } = performance.eventLoopUtilization(before);
  device.close();
  return idle;
}

export const lifetimes = {
  async 'memory outlives the garbage collector while it is registered, and no longer'() {
    const device = await openVerbs();
    const { domain, queuePair, completions } = loopback(device);
    // With no receive posted, the Send is retried from its memory for as long as we like.
    const source = postAndForget(domain, 7, (segments) => queuePair.postSend([{ id: 1, opcode: 'send', segments }]));
    await collectGarbage();
    const target = postAndForget(domain, 0, (segments) => queuePair.postReceive([{ id: 2, segments }]));
    await collectGarbage();
    await until(() => completions.length === 2);
    assert(completions.every(({ status }) => status === 'success'));
    assert(Buffer.alloc(MiB, 7).equals(Buffer.from(target.deref())));
    assert(source.deref());
    domain.destroy();
    await collectGarbage();
    assert.deepEqual([source.deref(), target.deref()], [undefined, undefined]);
    device.close();
  },

  async 'an open device is not garbage, and a closed one is'() {
    const device = new WeakRef(await openVerbs());
    await collectGarbage();
    loopback(device.deref());
    device.deref().close();
    await collectGarbage();
    assert.equal(device.deref(), undefined);
  },

  async 'a thread that is terminated in mid-transfer gives everything back'() {
    const before = kernelObjects();
    const worker = new Worker(new URL('./endless-writer.js', import.meta.url), { execArgv: [] });
    await once(worker, 'message');
    assert.equal(kernelObjects().qp, before.qp + 1);
    await worker.terminate();
    assert.deepEqual(kernelObjects(), before);
  },

  async 'busy polling keeps the event loop from sleeping, and events let it sleep'() {
    assert.equal(await idleMsWhileWaiting(true), 0);
    assert((await idleMsWhileWaiting(false)) > 0);
  },
};
