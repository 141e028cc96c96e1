import { formatNumber, formatSize, formatTime } from '../format.js';
import { type IncastResult, incast } from './incast.js';
import { measureEach, type Study, YE } from './study.js';

const SENDERS = [1, 2, 4, 8, 16, 32, 64];
const LOAD = { messagesEach: 400, serviceMs: 0.005 };
const CREDIT_WINDOW = 8;

interface Row extends IncastResult {
  flowControl: 'credits' | 'none';
  senders: number;
}

export const study: Study<Row> = {
  title: 'Receive before send',
  claim:
    "Ye et al. order every receive before its send through the program's control flow, on a rendering cluster. " +
    'Their abstract gives no figures.',
  method:
    `Each sender floods one receiver with ${LOAD.messagesEach} messages of 1 KiB over EDR. The receiver takes ` +
    `${formatTime(LOAD.serviceMs / 1000)} over each, and has ${CREDIT_WINDOW} buffers for each sender.`,
  reference: YE,
  conclusion:
    'Credits remove every receiver-not-ready NAK and its resent traffic. They save time only when the senders are few.',
  settings: { flowControl: { label: 'flow control' }, senders: { label: 'senders', log: true } },
  figures: {
    rnrNaks: { label: 'RNR NAKs' },
    retransmittedBytes: { label: 'resent', format: formatSize },
    seconds: { label: 'time', log: true, format: formatTime },
  },
  charts: [
    {
      title: 'Sends that found no receive posted',
      caption: 'Each is a receiver-not-ready NAK, after which the sender backs off and sends again.',
      x: 'senders',
      y: 'rnrNaks',
      series: 'flowControl',
    },
    {
      title: 'Time to take every message',
      caption: 'Without credits the receiver idles while a lone sender backs off.',
      x: 'senders',
      y: 'seconds',
      series: 'flowControl',
    },
  ],
  run: (context) =>
    measureEach(
      (['credits', 'none'] as const).flatMap((flowControl) => SENDERS.map((senders) => ({ flowControl, senders }))),
      context,
      async ({ flowControl, senders }) => {
        const options = { flowControl, buffers: 'per-peer', creditWindow: CREDIT_WINDOW } as const;
        return { flowControl, senders, ...(await incast({ ...LOAD, senders, options })) };
      },
    ),
  findings(find) {
    const both = (senders: number): Row[] => [
      find({ senders, flowControl: 'credits' }),
      find({ senders, flowControl: 'none' }),
    ];
    const [credits, none] = both(64);
    const times = (rows: Row[]): string => rows.map(({ seconds }) => formatTime(seconds)).join(' against ');
    return [
      `64 senders meet ${formatNumber(credits.rnrNaks)} RNR NAKs with credits, and ${formatNumber(none.rnrNaks)} ` +
        `without, which resend ${formatSize(none.retransmittedBytes)}.`,
      `With credits and without, one sender takes ${times(both(1))}, and 64 take ${times(both(64))}.`,
    ];
  },
};
