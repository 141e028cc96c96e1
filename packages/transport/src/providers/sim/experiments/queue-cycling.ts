import type { AdapterModel } from '../adapter/model.js';
import { createFabricWith } from '../fabric.js';
import type { SimulatedFabricOptions } from '../types.js';
import { measureOn, openFlow } from './flow.js';

const STREAM = { bytes: 65_536, count: 512, depth: 64 };
/** Sixteen hosts on four leaves, each of which has four uplinks at a quarter of a host's rate. */
const THIN_TREE = { hosts: 16, topology: 'fat-tree:8,2', oversubscription: 4 };

/** What holds one queue pair back, and a fabric on which it does. */
const LIMITS = {
  link: { fabric: {} },
  window: { fabric: {}, adapter: { windowBytes: 8192 } },
  engine: { fabric: { link: 'XDR' } },
  path: { fabric: { ...THIN_TREE, routing: 'mlid' } },
  'only path': { fabric: { ...THIN_TREE, routing: 'dmodk' } },
} satisfies Record<string, Setting>;

interface Setting {
  readonly fabric: SimulatedFabricOptions;
  readonly adapter?: Partial<AdapterModel>;
}

export interface QueueCyclingRow {
  /**
   * What limits a single queue pair: an EDR `link`; a `window` of 8 KiB; an `engine` that is slower than XDR; a thin
   * `path` among several that multiple LIDs can reach; or the `only path` that d-mod-k gives on the same tree.
   */
  readonly limit: keyof typeof LIMITS;
  readonly queues: number;
  /** Simulated. */
  readonly bytesPerSecond: number;
}

/** Streams 64 KiB Writes from one host to another over each number of queue pairs. */
export async function measureQueueCycling(queueCounts: readonly number[] = [1, 2, 4, 8]): Promise<QueueCyclingRow[]> {
  const rows: QueueCyclingRow[] = [];
  for (const limit of Object.keys(LIMITS) as (keyof typeof LIMITS)[]) {
    for (const queues of queueCounts) {
      rows.push({ limit, queues, bytesPerSecond: await measureRate(LIMITS[limit], queues) });
    }
  }
  return rows;
}

function measureRate({ fabric: options, adapter = {} }: Setting, queues: number): Promise<number> {
  return measureOn(createFabricWith(adapter, options), async (fabric) => {
    const flow = await openFlow(fabric, 0, fabric.subnet.topology.hostCount - 1, { queues });
    return (STREAM.count * STREAM.bytes) / (await flow.stream({ ...STREAM, endless: true }));
  });
}
