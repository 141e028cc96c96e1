import { createSimulatedFabric } from '../fabric.js';
import { READ_MODES, type ReadMode } from '../types.js';
import { measureOn, openFlow } from './flow.js';

const READS_POSTED = 64;
const MIN_BYTES_STREAMED = 2 ** 25;
const MAX_READS_STREAMED = 2000;
/** What the responder has posted of its own when it is busy. */
const OWN_WRITES = { bytes: 2 ** 20, count: 4, depth: 4 };

export interface ReadOptions {
  readonly sizes?: readonly number[];
  /** Default `EDR`. */
  readonly link?: string;
}

/** All times and rates are simulated. */
export interface ReadRow {
  readonly read: ReadMode;
  readonly bytes: number;
  /** From posting one Read to its completion. */
  readonly microseconds: number;
  /** The same, when the responder has just posted 4 MiB of Writes on that queue pair. */
  readonly busyMicroseconds: number;
  /** With 64 Reads kept posted, as are the counts of requests that each end had to keep track of at once. */
  readonly bytesPerSecond: number;
  readonly requesterEntries: number;
  readonly responderEntries: number;
}

/** Reads between two hosts on one switch, in each of the three ways. */
export async function measureReads(options: ReadOptions = {}): Promise<ReadRow[]> {
  const { sizes = [64, 1024, 16_384, 262_144, 1_048_576], link } = options;
  const rows: ReadRow[] = [];
  for (const read of READ_MODES) for (const bytes of sizes) rows.push(await measureRead(read, bytes, link));
  return rows;
}

function measureRead(read: ReadMode, bytes: number, link: string | undefined): Promise<ReadRow> {
  return measureOn(createSimulatedFabric({ read, link }), async (fabric) => {
    const flow = await openFlow(fabric, 0, 1);
    const one = { opcode: 'read', bytes, count: 1 } as const;
    const alone = await flow.stream(one);
    const [busy] = await Promise.all([flow.stream(one), flow.peer.stream(OWN_WRITES)]);
    const count = Math.min(MAX_READS_STREAMED, Math.ceil(MIN_BYTES_STREAMED / bytes));
    const streaming = await flow.stream({ ...one, count, depth: READS_POSTED, endless: true });
    return {
      read,
      bytes,
      microseconds: alone * 1e6,
      busyMicroseconds: busy * 1e6,
      bytesPerSecond: (count * bytes) / streaming,
      requesterEntries: flow.device.queuePairCounters()[0].peakReadsAsRequester,
      responderEntries: flow.peer.device.queuePairCounters()[0].peakReadsAsResponder,
    };
  });
}
