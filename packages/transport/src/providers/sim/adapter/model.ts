/** What it costs a host to move a message: an InfiniBand adapter, or a TCP stack. */
export interface AdapterModel {
  /** Processor time to post a burst of work to one queue pair. */
  readonly postNs: number;
  /** Processor time to take in such a burst, and at either end for each byte. RDMA needs neither. */
  readonly wakeNs: number;
  readonly byteNs: number;
  /** Processor time to register a memory region, and for each of its bytes. TCP has no need of it. */
  readonly registerNs: number;
  readonly registerByteNs: number;
  /** Processor time to bind a memory window and to unbind it, waiting for the adapter each time. */
  readonly windowNs: number;
  /** From the doorbell until the adapter has the work request and its first bytes. */
  readonly doorbellNs: number;
  /** From a packet's arrival until it has crossed the bus, and any completion with it. */
  readonly receiveNs: number;
  /** Engines make packets. Each connection is bound to one, and they work side by side. */
  readonly engines: number;
  /** An engine's time for each work request, and for each byte. */
  readonly engineRequestNs: number;
  readonly engineByteNs: number;
  /** The most that one queue pair has sent and not heard of. */
  readonly windowBytes: number;
  /** How many connections' contexts the adapter holds, and how long an engine waits for one that it does not. */
  readonly cachedContexts: number;
  readonly contextMissNs: number;
  /** How long a responder takes to fetch the first bytes of a Read, and to turn the request into work for an engine. */
  readonly readFetchNs: number;
  readonly readConvertNs: number;
  /** Read requests that a queue pair may have outstanding, and the size of the hybrid's. */
  readonly outstandingReads: number;
  readonly readSegmentBytes: number;
  /** How many messages the adapter can assemble at once, besides each queue pair's oldest. */
  readonly bitmaps: number;
  /** Host memory for a connection that can send, and for one that only receives. */
  readonly connectionBytes: number;
  readonly targetBytes: number;
}

const KIB = 1024;

export const INFINIBAND_ADAPTER: AdapterModel = {
  postNs: 70,
  wakeNs: 0,
  byteNs: 0,
  // UCX's defaults for InfiniBand: MEM_REG_OVERHEAD and MEM_REG_GROWTH.
  registerNs: 16_000,
  registerByteNs: 0.06,
  // Twice a post, a doorbell and a completion.
  windowNs: 2 * (70 + 400 + 400),
  doorbellNs: 400,
  receiveNs: 400,
  engines: 8,
  engineRequestNs: 100,
  engineByteNs: 1 / 36,
  windowBytes: 1024 * KIB,
  cachedContexts: 1024,
  contextMissNs: 500,
  readFetchNs: 400,
  readConvertNs: 300,
  outstandingReads: 16,
  readSegmentBytes: 64 * KIB,
  bitmaps: 4096,
  connectionBytes: 64 * KIB,
  targetBytes: 375,
};

/** Linux's default limit on a socket's send buffer. */
const SOCKET_BUFFER_BYTES = 4096 * KIB;

/** One thread makes every packet, so there is one engine, which is as fast as the processor. */
export function tcpStack(costs: { messageNs: number; byteNs: number; receiveNs: number }): AdapterModel {
  return {
    ...INFINIBAND_ADAPTER,
    postNs: costs.messageNs,
    wakeNs: costs.messageNs,
    byteNs: costs.byteNs,
    registerNs: 0,
    registerByteNs: 0,
    windowNs: 0,
    doorbellNs: 0,
    receiveNs: costs.receiveNs,
    engines: 1,
    engineRequestNs: 0,
    engineByteNs: costs.byteNs,
    windowBytes: SOCKET_BUFFER_BYTES,
    contextMissNs: 0,
    readFetchNs: costs.messageNs,
    readConvertNs: 0,
  };
}
