import { execFileSync } from 'node:child_process';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { connectQueuePair, openDevice, openEndpoint } from '@rayfabric/transport';

export const MiB = 2 ** 20;

export const openVerbs = (options) => openDevice({ transport: 'verbs', ...options });

/** Runs one of the guest's tools. */
export function tool(line) {
  const [program, ...args] = line.split(' ');
  return execFileSync(program, args, { encoding: 'utf8', env: { PATH: `${process.env.PATH}:/usr/sbin` } });
}

/** The kernel's own count of what processes hold on the device. */
export function kernelObjects() {
  const [{ pd, cq, qp, mr, srq, ctx }] = JSON.parse(tool('rdma -j resource show rxe0'));
  return { pd, cq, qp, mr, srq, ctx };
}

export async function until(holds) {
  const deadline = AbortSignal.timeout(60_000);
  while (!holds()) await setTimeout(2, undefined, { signal: deadline });
}

export async function collectGarbage() {
  // A WeakRef keeps its target until the turn in which it was made or read is over.
  await setImmediate();
  globalThis.gc();
}

/** A queue pair that is connected to itself. `complete` posts one request and gives its status. */
export function loopback(device) {
  const domain = device.allocateProtectionDomain();
  const completions = [];
  const cq = device.createCompletionQueue({ depth: 64, onCompletions: (batch) => completions.push(...batch) });
  const queuePair = domain.createQueuePair({ sendCq: cq, receiveCq: cq, sendDepth: 32, receiveDepth: 1 });
  connectQueuePair(queuePair, { remote: queuePair.address });
  async function complete(request) {
    queuePair.postSend([{ id: 0, ...request }]);
    await until(() => completions.length > 0);
    return completions.shift().status;
  }
  return { domain, queuePair, completions, complete };
}

export const whole = (region) => [{ region, offset: 0, length: region.length }];

/** Gives `use` two endpoints and a way to connect them, and closes them afterwards. */
export async function withEndpoints(options, use) {
  const [client, host] = await Promise.all([0, 1].map(() => openEndpoint({ transport: 'verbs', ...options })));
  try {
    const server = await host.listen();
    await use(() => Promise.all([client.connect(server.address), server.accept()]), host);
  } finally {
    client.close();
    host.close();
  }
}
