import { formatRatio, formatSize, formatTime } from '../format.js';
import { type IncastResult, incast } from './incast.js';
import { measureEach, type Study, YE } from './study.js';

const PEERS = [2, 8, 32, 128, 512, 1024];
const LOAD = { messagesEach: 32, serviceMs: 0.002 };

interface Row extends IncastResult {
  buffers: 'shared' | 'per-peer';
  peers: number;
}

export const study: Study<Row> = {
  title: 'Shared buffers',
  claim: 'Ye et al. share receive buffers among the peers of a rendering cluster. Their abstract gives no figures.',
  method:
    `Every peer at once sends one receiver ${LOAD.messagesEach} messages of 1 KiB over EDR, which it takes at ` +
    `${formatTime(LOAD.serviceMs / 1000)} each. The window, the pool's limit and the buffers' size are the defaults.`,
  reference: YE,
  conclusion: 'With a shared pool, memory stops growing with the peers, at no cost in time.',
  settings: { buffers: { label: 'buffers' }, peers: { label: 'peers', log: true } },
  figures: {
    bufferBytes: { label: 'buffer memory', log: true, base: 2, format: formatSize },
    seconds: { label: 'time', log: true, format: formatTime },
    rnrNaks: { label: 'RNR NAKs' },
  },
  charts: [
    {
      title: "The receiver's buffer memory at its peak",
      caption: 'Buffers for each peer grow in proportion, and the pool levels off.',
      x: 'peers',
      y: 'bufferBytes',
      series: 'buffers',
    },
    {
      title: 'Time to take every message',
      caption: 'The two lines coincide where sharing costs nothing.',
      x: 'peers',
      y: 'seconds',
      series: 'buffers',
    },
  ],
  run: (context) =>
    measureEach(
      (['shared', 'per-peer'] as const).flatMap((buffers) => PEERS.map((peers) => ({ buffers, peers }))),
      context,
      async ({ buffers, peers }) => ({
        buffers,
        peers,
        ...(await incast({ ...LOAD, senders: peers, options: { buffers } })),
      }),
    ),
  findings(find) {
    const [shared, perPeer] = [find({ peers: 1024, buffers: 'shared' }), find({ peers: 1024, buffers: 'per-peer' })];
    return [
      `With 1,024 peers, buffers for each take ${formatSize(perPeer.bufferBytes)}, which is ` +
        `${formatRatio(perPeer.bufferBytes / shared.bufferBytes)} the shared pool's ${formatSize(shared.bufferBytes)}.`,
      `The messages take ${formatTime(shared.seconds)} with the pool, and ${formatTime(perPeer.seconds)} without.`,
    ];
  },
};
