import { connectQueuePair, type QueuePair } from '../../../verbs/index.js';
import { withoutContents } from '../../../verbs/memory.js';
import { createSimulatedFabric } from '../fabric.js';
import { CONNECTION_SCHEMES, type ConnectionMemory, type ConnectionScheme, type SimulatedFabric } from '../types.js';
import { joinDevices, measureOn, openFlow } from './flow.js';

const BUFFER_BYTES = 16 * 1024;
const BUFFERS_PER_PEER = 128;
const SHARED_BUFFERS = 4096;

export interface ConnectionMemoryOptions {
  readonly hostCounts?: readonly number[];
  /** Default 16. */
  readonly processesPerHost?: number;
}

export interface ConnectionMemoryRow extends ConnectionMemory {
  readonly scheme: ConnectionScheme;
  readonly hosts: number;
  /** Connections and buffers together, for one process. */
  readonly bytes: number;
  /** Simulated, from posting an 8-byte Write to the farthest host until its completion. */
  readonly writeMicroseconds: number;
}

/**
 * Has one process prepare to talk to every process on every other host, as an MPI rank does, and counts what it then
 * holds. Plain RC gives each peer its own receive buffers; the other schemes share one pool.
 */
export async function measureConnectionMemory(options: ConnectionMemoryOptions = {}): Promise<ConnectionMemoryRow[]> {
  const { hostCounts = [16, 64, 256, 1024], processesPerHost = 16 } = options;
  const rows: ConnectionMemoryRow[] = [];
  for (const scheme of CONNECTION_SCHEMES) {
    for (const hosts of hostCounts) {
      const row = await measureOn(createSimulatedFabric({ hosts, connections: scheme }), async (fabric) => {
        const flow = await openFlow(fabric, 0, hosts - 1);
        const writeMicroseconds = 1e6 * (await flow.stream({ bytes: 8, count: 1 }));
        const memory = await connectToAll(fabric, hosts, processesPerHost, scheme !== 'rc');
        return { scheme, hosts, ...memory, bytes: memory.connectionBytes + memory.bufferBytes, writeMicroseconds };
      });
      rows.push(row);
    }
  }
  return rows;
}

/** Only the near ends are made: each far one is just an address, since no traffic is sent. */
async function connectToAll(
  fabric: SimulatedFabric,
  hosts: number,
  processesPerHost: number,
  sharesBuffers: boolean,
): Promise<ConnectionMemory> {
  const device = fabric.openDevice(0);
  const [channel] = await joinDevices(device, fabric.openDevice(hosts - 1));
  const domain = device.allocateProtectionDomain();
  const cq = device.createCompletionQueue({ depth: SHARED_BUFFERS });
  const registerBuffers = (count: number): void => {
    domain.registerMemory(withoutContents(count * BUFFER_BYTES), { localWrite: true });
  };
  const srq = sharesBuffers ? domain.createSharedReceiveQueue({ depth: SHARED_BUFFERS }) : undefined;
  if (srq) registerBuffers(SHARED_BUFFERS);
  const createQueuePair = (): QueuePair => {
    if (!srq) registerBuffers(BUFFERS_PER_PEER);
    const receiving = srq ? { srq } : { receiveDepth: BUFFERS_PER_PEER };
    return domain.createQueuePair({ sendCq: cq, receiveCq: cq, sendDepth: BUFFERS_PER_PEER, ...receiving });
  };
  for (let host = 1; host < hosts; host++) {
    const lid = fabric.subnet.baseLid(host);
    for (let rank = 0; rank < processesPerHost; rank++) {
      connectQueuePair(createQueuePair(), { remote: { lid, queuePairNumber: 2 + rank }, channel });
    }
  }
  return device.connectionMemory();
}
