import { joinDevices } from '../../src/providers/sim/experiments/flow.js';
import { connectQueuePair } from '../../src/verbs/index.js';

const FULL_ACCESS = { remoteWrite: true, remoteRead: true, remoteAtomic: true };

export const sleep = (clock, ms) => new Promise((resolve) => clock.setTimer(ms, resolve));

/** A process with one queue pair and one region, whose completions can be awaited. */
export function openSide(fabric, host, memory = new Uint8Array(65_536)) {
  const device = fabric.openDevice(host);
  const domain = device.allocateProtectionDomain();
  const region = domain.registerMemory(memory, FULL_ACCESS);
  const completions = [];
  let wake = () => {};
  const cq = device.createCompletionQueue({
    depth: 1024,
    onCompletions(batch) {
      completions.push(...batch);
      wake();
    },
  });
  const queuePair = domain.createQueuePair({ sendCq: cq, receiveCq: cq, sendDepth: 256, receiveDepth: 256 });
  const segments = (offset, length) => [{ region, offset, length }];
  return {
    device,
    region,
    queuePair,
    completions,
    segments,
    counters: () => device.queuePairCounters()[0],
    receive: (offset, length, id = 0) => queuePair.postReceive([{ id, segments: segments(offset, length) }]),
    post(opcode, length, { id = 0, offset = 0, remoteOffset = 0, ...rest } = {}) {
      const { address, rkey } = this.peer.region;
      const request = { id, opcode, segments: segments(offset, length), remoteAddress: address + remoteOffset, rkey };
      queuePair.postSend([{ ...request, ...rest }]);
    },
    async take(count = 1) {
      while (completions.length < count) {
        await new Promise((resolve) => {
          wake = resolve;
        });
      }
      return completions.splice(0, count);
    },
  };
}

export async function connectSides(a, b, attributes = {}) {
  const [channelA, channelB] = await joinDevices(a.device, b.device);
  connectQueuePair(a.queuePair, { remote: b.queuePair.address, channel: channelA, ...attributes });
  connectQueuePair(b.queuePair, { remote: a.queuePair.address, channel: channelB, ...attributes });
  a.peer = b;
  b.peer = a;
  return [a, b];
}

/** Joins the first host to the last. */
export function connectPair(fabric, attributes = {}, createMemory = () => undefined) {
  const last = fabric.subnet.topology.hostCount - 1;
  return connectSides(openSide(fabric, 0, createMemory()), openSide(fabric, last, createMemory()), attributes);
}

/** Half the round trip of a Send, in microseconds, as perftest reports it. */
export async function pingPongMicroseconds(fabric, bytes, rounds = 10) {
  const [a, b] = await connectPair(fabric);
  for (const side of [a, b]) for (let round = 0; round < rounds; round++) side.receive(0, bytes);
  const startMs = a.device.clock.now();
  for (let round = 0; round < rounds; round++) {
    for (const side of [a, b]) {
      side.post('send', bytes, { signaled: false });
      await side.peer.take();
    }
  }
  return (1000 * (a.device.clock.now() - startMs)) / (2 * rounds);
}

export const relativeError = (measured, expected) => Math.abs(measured / expected - 1);
