import { type ConnectionMemoryRow, measureConnectionMemory } from '@rayfabric/transport/fabric';
import { formatRatio, formatSize } from '../format.js';
import { formatMicroseconds, measureEach, type Study } from './study.js';

const HOSTS = [16, 64, 256, 1024];

export const study: Study<ConnectionMemoryRow> = {
  title: 'Connection memory',
  claim:
    'Plain RC needs a queue pair and receive buffers for every peer process. A shared receive queue pools the buffers, ' +
    'XRC needs one connection to each host, and grouped connections relay a message once, in groups of √hosts.',
  method:
    'One of the 16 processes on a host connects to every process on every other host, and the study counts the queues and ' +
    'buffers that it then holds. Plain RC keeps 128 buffers of 16 KiB for each peer; the others share 4,096. The ' +
    'latency is of an 8-byte RDMA Write to the farthest host, until its completion.',
  reference: 'Shipman et al., X-SRQ: Improving Scalability and Performance of Multi-core InfiniBand Clusters.',
  conclusion: 'Shared queues, XRC and grouping each cut memory, and grouping makes it nearly independent of scale.',
  settings: { scheme: { label: 'connections' }, hosts: { label: 'hosts', log: true } },
  figures: {
    bytes: { label: 'memory of a process', log: true, base: 2, format: formatSize },
    connections: { label: 'queue pairs', log: true },
    bufferBytes: { label: 'of which buffers', format: formatSize },
    writeMicroseconds: { label: 'latency', format: formatMicroseconds },
  },
  charts: [
    {
      title: 'Memory of one process',
      caption: 'Connections and receive buffers together.',
      x: 'hosts',
      y: 'bytes',
      series: 'scheme',
    },
    {
      title: 'Latency to the farthest host',
      caption: 'Grouping relays a message to another group, and so takes two hops.',
      x: 'hosts',
      y: 'writeMicroseconds',
      series: 'scheme',
    },
  ],
  run: (context) => measureEach(HOSTS, context, (hosts) => measureConnectionMemory({ hostCounts: [hosts] })),
  findings(find) {
    const [rc, srq, xrc, grouped] = (['rc', 'srq', 'xrc', 'grouped'] as const).map((scheme) =>
      find({ scheme, hosts: 1024 }),
    );
    return [
      `At 1,024 hosts a process needs ${formatSize(rc.bytes)} with plain RC, ${formatRatio(rc.bytes / grouped.bytes)} ` +
        `the ${formatSize(grouped.bytes)} that it needs with grouped connections.`,
      `A shared receive queue alone brings it to ${formatSize(srq.bytes)}, and XRC to ${formatSize(xrc.bytes)}.`,
      `Grouping's relay makes a Write take ${formatMicroseconds(grouped.writeMicroseconds)}, against XRC's ` +
        `${formatMicroseconds(xrc.writeMicroseconds)}.`,
    ];
  },
};
