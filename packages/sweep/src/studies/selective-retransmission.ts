import { type GoodputRow, measureGoodput } from '@rayfabric/transport/fabric';
import { formatNumber, formatShare } from '../format.js';
import { measureEach, type Study } from './study.js';

const LOSSES = [1e-4, 3e-4, 1e-3, 3e-3, 1e-2];
const RECOVERIES = ['selective', 'go-back-n', 'whole-message'] as const;

export const study: Study<GoodputRow> = {
  title: 'Selective retransmission',
  claim:
    'Wang et al. make RDMA reliable over lossy links with adaptive routing, without connections, by resending only ' +
    'what the receiver asks for. The protocol here is reconstructed from their abstract.',
  method:
    'One host streams 1 MiB RDMA Writes, of 256 packets each, to another across one EDR switch. Data packets are lost ' +
    'independently; acknowledgements are not. Goodput is the payload rate as a share of the rate with no loss.',
  reference:
    'Wang et al., on reliable RDMA without connections; see also patent CN104484295B. Only the abstract was available.',
  conclusion: 'Resending only what was lost keeps its goodput under loss. On one switch, go-back-N is close behind.',
  settings: {
    recovery: { label: 'recovery' },
    loss: { label: 'packet loss', log: true, format: (loss) => `${formatNumber(100 * loss)}%` },
  },
  figures: {
    goodput: { label: 'goodput', format: formatShare },
    retransmittedShare: { label: 'resent', format: formatShare },
    timeouts: { label: 'timeouts' },
  },
  charts: [
    {
      title: 'Goodput',
      caption: 'The share of the link that delivers new bytes.',
      x: 'loss',
      y: 'goodput',
      series: 'recovery',
    },
    {
      title: 'Share of the bytes sent that had been sent before',
      caption: 'What each scheme wastes.',
      x: 'loss',
      y: 'retransmittedShare',
      series: 'recovery',
    },
  ],
  run: (context) =>
    measureEach(RECOVERIES, context, (recovery) => measureGoodput({ recoveries: [recovery], losses: LOSSES })),
  findings: (find) =>
    [1e-2, 1e-4].map((loss) => {
      const [selective, goBackN, whole] = RECOVERIES.map((recovery) => formatShare(find({ recovery, loss }).goodput));
      return (
        `At ${formatNumber(100 * loss)}% loss, goodput is ${selective} with selective retransmission, ${goBackN} with ` +
        `go-back-N and ${whole} when whole messages are resent.`
      );
    }),
};
