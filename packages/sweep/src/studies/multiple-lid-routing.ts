import { buildSubnet, type PatternName, simulateTraffic } from '@rayfabric/transport/fabric';
import { formatShare } from '../format.js';
import { formatMicroseconds, measureEach, type Study } from './study.js';

const TOPOLOGY = 'fat-tree:8,3';

const SCHEMES = {
  mlid: { routing: 'mlid', queues: 1 },
  'mlid, 16 queues': { routing: 'mlid', queues: 16 },
  dmodk: { routing: 'dmodk', queues: 1 },
  adaptive: { routing: 'adaptive', queues: 1 },
};

/** A hot spot saturates at a much lighter load. */
const LOADS: Partial<Record<PatternName, number[]>> = {
  permutation: [0.3, 0.6, 1],
  uniform: [0.3, 0.6, 1],
  'hot-spot': [0.03, 0.06, 0.12],
};

interface Row {
  pattern: PatternName;
  scheme: keyof typeof SCHEMES;
  load: number;
  throughput: number;
  meanMicroseconds: number;
}

const CASES = (Object.entries(LOADS) as [PatternName, number[]][]).flatMap(([pattern, loads]) =>
  (Object.keys(SCHEMES) as Row['scheme'][]).flatMap((scheme) => loads.map((load) => ({ pattern, scheme, load }))),
);

export const study: Study<Row> = {
  title: 'Multiple-LID routing',
  claim: 'Lin, Chung and Huang give each host of a fat-tree a LID for every path to it.',
  method:
    `The 128 hosts of ${TOPOLOGY} offer 4 KiB packets at random times over EDR, on one virtual lane. Under the hot ` +
    'spot a tenth of them go to one host. d-mod-k is the single-LID baseline.',
  reference: 'Lin, Chung and Huang, A Multiple LID Routing Scheme for Fat-Tree-Based InfiniBand Networks, IPDPS 2004.',
  conclusion: 'Multiple LIDs beat one only when senders cycle over them, which then matches adaptive routing.',
  settings: {
    pattern: { label: 'pattern' },
    scheme: { label: 'routing' },
    load: { label: 'offered load', format: formatShare },
  },
  figures: {
    throughput: { label: 'delivered', format: formatShare },
    meanMicroseconds: { label: 'mean latency', log: true, format: formatMicroseconds },
  },
  charts: Object.keys(LOADS).flatMap((pattern) => {
    const common = { x: 'load', series: 'scheme', where: (row: Row) => row.pattern === pattern } as const;
    return [
      {
        ...common,
        title: `Throughput under ${pattern} traffic`,
        caption: 'The share of its link that each host delivers.',
        y: 'throughput',
      },
      {
        ...common,
        title: `Latency under ${pattern} traffic`,
        caption: 'It climbs where the fabric saturates.',
        y: 'meanMicroseconds',
      },
    ];
  }),
  run: (context) =>
    measureEach(CASES, context, ({ pattern, scheme, load }) => {
      const { routing, queues } = SCHEMES[scheme];
      const { throughput, meanMicroseconds } = simulateTraffic(buildSubnet({ topology: TOPOLOGY, routing }), {
        pattern,
        load,
        queues,
      });
      return { pattern, scheme, load, throughput, meanMicroseconds };
    }),
  findings(find) {
    const saturated = (pattern: PatternName, scheme: Row['scheme']): Row =>
      find({ pattern, scheme, load: LOADS[pattern]?.at(-1) });
    const delivered = (pattern: PatternName): string => {
      const share = (scheme: Row['scheme']): string => formatShare(saturated(pattern, scheme).throughput);
      return (
        `Under saturated ${pattern} traffic a host delivers ${share('mlid')} of its link with multiple LIDs, ` +
        `${share('dmodk')} with d-mod-k, ${share('mlid, 16 queues')} when senders cycle over all 16 LIDs, and ` +
        `${share('adaptive')} with adaptive routing.`
      );
    };
    const latency = (scheme: Row['scheme']): string =>
      formatMicroseconds(saturated('hot-spot', scheme).meanMicroseconds);
    return [
      ...(Object.keys(LOADS) as PatternName[]).map(delivered),
      `The hot spot's mean latency is ${latency('mlid')} with multiple LIDs, and ${latency('dmodk')} with d-mod-k.`,
    ];
  },
};
