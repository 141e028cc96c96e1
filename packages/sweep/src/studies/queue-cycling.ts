import { measureQueueCycling, type QueueCyclingRow } from '@rayfabric/transport/fabric';
import { formatRatio } from '../format.js';
import { GIGABITS, measureEach, type Study, YE } from './study.js';

export const study: Study<QueueCyclingRow> = {
  title: 'Queue cycling',
  claim: 'Ye et al. cycle through several queue pairs to each peer. Their abstract gives no figures.',
  method:
    'One host streams 64 KiB RDMA Writes to another over its queue pairs in turn. A single queue pair is held back by ' +
    'one thing at a time: an EDR link; a window of 8 KiB; an adapter engine that is slower than XDR; a path with ' +
    'uplinks at a quarter rate, among four that multiple LIDs reach; or the only path that d-mod-k gives on that tree.',
  reference: YE,
  conclusion: 'More queue pairs help only when one queue pair, and not the link, is the limit.',
  settings: { limit: { label: 'limit' }, queues: { label: 'queue pairs', log: true } },
  figures: { bytesPerSecond: GIGABITS },
  charts: [
    {
      title: 'Bandwidth, by what limits one queue pair',
      caption: 'A flat line is a limit that more queue pairs do not lift.',
      x: 'queues',
      y: 'bytesPerSecond',
      series: 'limit',
    },
  ],
  run: (context) => measureEach([1, 2, 4, 8], context, (queues) => measureQueueCycling([queues])),
  findings(find) {
    const gain = (limit: QueueCyclingRow['limit']): string =>
      formatRatio(find({ limit, queues: 4 }).bytesPerSecond / find({ limit, queues: 1 }).bytesPerSecond);
    return [
      `Four queue pairs carry ${gain('window')} what one does when its window is the limit, ${gain('engine')} when its ` +
        `engine is, and ${gain('path')} when its path is.`,
      `They carry ${gain('link')} when the link is the limit, and ${gain('only path')} when they must share one path.`,
    ];
  },
};
