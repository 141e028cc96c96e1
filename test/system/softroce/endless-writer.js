// A thread that keeps a device busy and never closes it.
import { parentPort } from 'node:worker_threads';
import { loopback, MiB, openVerbs, whole } from './support.js';

const { domain, complete } = loopback(await openVerbs());
const region = domain.registerMemory(new Uint8Array(MiB), { remoteWrite: true });
for (;;) {
  const status = complete({
    opcode: 'write',
    segments: whole(region),
    remoteAddress: region.address,
    rkey: region.rkey,
  });
  parentPort.postMessage('writing');
  await status;
}
