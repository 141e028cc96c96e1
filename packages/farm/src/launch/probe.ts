// A real exchange between two machines: only that shows whether a transport joins them.
import { type Connection, openEndpoint, type TransportOptions } from '@rayfabric/transport';
import type { WorkerOptions } from '../api.js';
import { reasonOf } from '../errors.js';
import { protocolName } from '../protocol.js';

/** An adapter gives up on a peer that it cannot reach within a few seconds. */
const TIMEOUT_MS = 10_000;
/** Large enough to go by RDMA Write, so that registering memory is tried too. */
const TRIAL_BYTES = 64 << 10;
const MEASURED_BYTES = 1 << 20;
const MEASURE_MS = 200;

export interface ProbeResult {
  failure?: string;
  /** If they were asked for. All peers are measured at once, so they share the coordinator's link and processor. */
  roundTripMicroseconds?: number;
  bytesPerSecond?: number;
}

export interface ProbeServer {
  readonly address: string;
  close(): void;
}

const protocol = (): string => `${protocolName()} probe`;

export async function serveProbes(
  transport: TransportOptions,
  where: { address: string; token: string; tls?: boolean },
): Promise<ProbeServer> {
  const endpoint = await openEndpoint(transport);
  const sink = new Uint8Array(MEASURED_BYTES);
  const onConnection = (connection: Connection): void =>
    connection.onMessage(async (message) => {
      await message.into(sink);
      await message.reply('');
    });
  try {
    const { address } = await endpoint.listen({ ...where, protocol: protocol(), onConnection });
    return { address, close: () => endpoint.close() };
  } catch (error) {
    endpoint.close();
    throw error;
  }
}

/** Never rejects. */
export async function probe({ join, token, tls, transport }: WorkerOptions, measures: boolean): Promise<ProbeResult> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const endpoint = await openEndpoint(transport);
    try {
      const connection = await endpoint.connect(join, { token, tls, protocol: protocol(), signal });
      const exchange = async (bytes: Uint8Array): Promise<void> =>
        (await connection.request(bytes, { signal })).discard();
      await exchange(new Uint8Array(TRIAL_BYTES));
      return measures ? await measure(exchange) : {};
    } finally {
      endpoint.close();
    }
  } catch (error) {
    return { failure: signal.aborted ? `${join} did not answer in ${TIMEOUT_MS / 1000} s` : reasonOf(error) };
  }
}

async function measure(exchange: (bytes: Uint8Array) => Promise<void>): Promise<ProbeResult> {
  async function medianMs(bytes: Uint8Array): Promise<number> {
    const times: number[] = [];
    for (const endMs = performance.now() + MEASURE_MS; performance.now() < endMs; ) {
      const startMs = performance.now();
      await exchange(bytes);
      times.push(performance.now() - startMs);
    }
    return times.sort((a, b) => a - b)[times.length >> 1];
  }
  const roundTripMicroseconds = 1000 * (await medianMs(new Uint8Array(1)));
  return {
    roundTripMicroseconds,
    bytesPerSecond: (1000 * MEASURED_BYTES) / (await medianMs(new Uint8Array(MEASURED_BYTES))),
  };
}
