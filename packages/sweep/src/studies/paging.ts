import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startFarm } from '@rayfabric/farm';
import { BlobFiles, createTracer, type Manifest, type Tracer } from '@rayfabric/tracer';
import type { TransportOptions } from '@rayfabric/transport';
import { formatNumber, formatShare, formatSize, formatTime } from '../format.js';
import { hills } from './hills.js';
import { measureEach, type Study } from './study.js';

const NODES = 8;
const CELLS = 400;
const SETTINGS = { width: 96, height: 96, spp: 8, bounces: 4, seed: 1, filter: 'box' } as const;
const TILE = 12;
/** Less than the scene, so that the tracer pages it and can tell which pages each tile reads. */
const TRACER_MEMORY = 16 * 2 ** 20;

/** Each node's memory, as a share of the scene. */
const SHARES = [0.1, 0.25, 0.5, 1.25];
const FABRICS: Record<string, TransportOptions> = {
  EDR: { link: 'EDR', read: 'hybrid' },
  'EDR, --read ra': { link: 'EDR', read: 'ra' },
  'EDR, --read r2w': { link: 'EDR', read: 'r2w' },
  QDR: { link: 'QDR' },
  '10GbE': { link: '10GbE' },
};

interface Row {
  fabric: string;
  memory: number;
  seconds: number;
  bytesFromPeers: number;
  bytesFromCoordinator: number;
}

const SIZE = { format: formatSize };

export const study: Study<Row> = {
  title: 'Paging',
  claim: "Nodes that each hold a part of a scene can render all of it, if they read one another's memory by RDMA.",
  method:
    `The real farm renders hills of ${formatNumber(2 * CELLS ** 2)} triangles at ${SETTINGS.width}x${SETTINGS.height} and ` +
    `${SETTINGS.spp} samples, on ${NODES} one-thread nodes that start empty and have no disk. Before a tile starts, its node ` +
    'fetches the runs of pages that it reads and lacks, one at a time. A run is fetched at most once for a tile, so ' +
    'the times are too short where one tile reads more than a node holds.',
  reference: 'Ize, Brownlee and Hansen, "Real-time ray tracer for visualizing massive models on a cluster", 2011.',
  conclusion: 'The link decides how much a small memory costs. How Read is implemented hardly matters.',
  settings: { fabric: { label: 'fabric' }, memory: { label: 'memory, of the scene', log: true, format: formatShare } },
  figures: {
    seconds: { label: 'frame time', log: true, format: formatTime },
    bytesFromPeers: { label: 'from other nodes', ...SIZE },
    bytesFromCoordinator: { label: 'from the coordinator', ...SIZE },
  },
  charts: [
    {
      title: 'Frame time',
      caption: 'With the first fetch of every page.',
      x: 'memory',
      y: 'seconds',
      series: 'fabric',
    },
    {
      title: 'Bytes from the coordinator',
      caption: 'Once the homes have room for the scene between them, it is sent once.',
      x: 'memory',
      y: 'bytesFromCoordinator',
      series: 'fabric',
    },
  ],
  async run(context) {
    const folder = await mkdtemp(join(tmpdir(), 'rayfabric-study-'));
    const tracer = createTracer({ threads: context.threads, memory: TRACER_MEMORY, files: new BlobFiles(folder) });
    try {
      const { manifest } = await tracer.pack(hills(CELLS));
      const cases = Object.keys(FABRICS).flatMap((fabric) => SHARES.map((memory) => ({ fabric, memory })));
      return await measureEach(cases, context, (each) => measure(tracer, manifest, each));
    } finally {
      await tracer.close();
      await rm(folder, { recursive: true, force: true });
    }
  },
  findings: (find) =>
    Object.keys(FABRICS).map((fabric) => {
      const [least, most] = [SHARES[0], SHARES[SHARES.length - 1]].map((memory) => find({ fabric, memory }));
      return (
        `Over ${fabric} the frame takes ${formatTime(most.seconds)} with room for the whole scene, and ` +
        `${formatTime(least.seconds)} with room for ${formatShare(least.memory)} of it.`
      );
    }),
};

async function measure(tracer: Tracer, manifest: Manifest, each: Pick<Row, 'fabric' | 'memory'>): Promise<Row> {
  const memory = Math.round(each.memory * manifest.blobs.reduce((sum, { size }) => sum + size, 0));
  const farm = await startFarm({ tracer, nodes: NODES, memory, transport: FABRICS[each.fabric] });
  try {
    const { simulatedSeconds = 0, paging } = await farm.render({ manifest, settings: SETTINGS, tile: TILE });
    const { bytesFromPeers = 0, bytesFromCoordinator = 0 } = paging ?? {};
    return { ...each, seconds: simulatedSeconds, bytesFromPeers, bytesFromCoordinator };
  } finally {
    await farm.close();
  }
}
