import { measureReads, type ReadRow } from '@rayfabric/transport/fabric';
import { formatNumber, formatSize } from '../format.js';
import { formatMicroseconds, GIGABITS, measureEach, type Study } from './study.js';

const SIZES = [64, 1024, 16_384, 262_144, 1_048_576];
const NAMES = { ra: 'Request-and-answer', r2w: 'Read-to-write', hybrid: 'The hybrid' } as const;

export const study: Study<ReadRow> = {
  title: 'RDMA Read',
  claim:
    'Sheng et al. compare two ways to implement RDMA Read, R&A and R2W, on complexity, overhead and performance, and ' +
    'combine them. Their abstract expands neither name; this model takes them to mean request-and-answer and read-to-write.',
  method:
    'One host reads from another across one EDR switch: one Read alone; one just after the responder has posted 4 MiB ' +
    'of its own Writes; and 64 at a time, for the bandwidth and the requests that each end keeps track of.',
  reference:
    'Sheng et al., Computer Engineering, DOI 10.19678/j.issn.1000-3428.0048609. Only the abstract was available.',
  conclusion: "The hybrid cures read-to-write's wait and bounds its state, but is no faster than request-and-answer.",
  settings: { read: { label: 'read' }, bytes: { label: 'size', log: true, base: 2, format: formatSize } },
  figures: {
    microseconds: { label: 'latency', log: true, format: formatMicroseconds },
    busyMicroseconds: { label: 'latency when busy', log: true, format: formatMicroseconds },
    bytesPerSecond: GIGABITS,
    requesterEntries: { label: 'requester entries' },
    responderEntries: { label: 'responder entries' },
  },
  charts: [
    {
      title: 'Latency when the responder is busy',
      caption: 'The responder is sending Writes of its own meanwhile.',
      x: 'bytes',
      y: 'busyMicroseconds',
      series: 'read',
    },
    {
      title: 'Latency when it is idle',
      caption: 'With nothing else on the link.',
      x: 'bytes',
      y: 'microseconds',
      series: 'read',
    },
    { title: 'Bandwidth', caption: 'With many Reads outstanding.', x: 'bytes', y: 'bytesPerSecond', series: 'read' },
    {
      title: "The responder's state",
      caption: 'The most entries that it holds at once.',
      x: 'bytes',
      y: 'responderEntries',
      series: 'read',
    },
  ],
  run: (context) => measureEach(SIZES, context, (bytes) => measureReads({ sizes: [bytes] })),
  findings: (find) =>
    (['hybrid', 'ra', 'r2w'] as const).map((read) => {
      const [small, large] = [find({ read, bytes: 64 }), find({ read, bytes: 2 ** 20 })];
      return (
        `${NAMES[read]} reads 64 bytes in ${formatMicroseconds(small.microseconds)}, or ` +
        `${formatMicroseconds(small.busyMicroseconds)} from a busy responder, and streams 1 MiB Reads at ` +
        `${GIGABITS.format?.(large.bytesPerSecond)} with ${formatNumber(large.responderEntries)} held at the responder.`
      );
    }),
};
