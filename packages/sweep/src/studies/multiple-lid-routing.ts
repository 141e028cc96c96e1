import { buildSubnet, type PatternName, simulateTraffic } from '@rayfabric/transport/fabric';
import { formatShare } from '../format.js';
import { formatMicroseconds, inTurn, type Study } from './study.js';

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
  claim:
    'Lin, Chung and Huang give each host of a fat-tree a LID for every path to it. As we recall their paper, its ' +
    'throughput is at least that of a single LID, and most clearly higher under a hot spot; we had only the abstract.',
  method:
    `The 128 hosts of ${TOPOLOGY} offer 4 KiB packets at random times over EDR, on one virtual lane. Under the hot ` +
    'spot a tenth of them go to one host. d-mod-k is the single-LID baseline.',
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
      { ...common, title: `Throughput under ${pattern} traffic`, y: 'throughput' },
      { ...common, title: `Latency under ${pattern} traffic`, y: 'meanMicroseconds' },
    ];
  }),
  run: (context) =>
    inTurn(CASES, context, ({ pattern, scheme, load }) => {
      const { routing, queues } = SCHEMES[scheme];
      const { throughput, meanMicroseconds } = simulateTraffic(buildSubnet({ topology: TOPOLOGY, routing }), {
        pattern,
        load,
        queues,
      });
      return { pattern, scheme, load, throughput, meanMicroseconds };
    }),
  findings: (find) =>
    (Object.entries(LOADS) as [PatternName, number[]][]).map(([pattern, loads]) => {
      const at = (scheme: Row['scheme']): string => {
        const { throughput, meanMicroseconds } = find({ pattern, scheme, load: loads.at(-1) });
        return `${formatShare(throughput)} (${formatMicroseconds(meanMicroseconds)})`;
      };
      return (
        `Under saturated ${pattern} traffic, the share of a link delivered (and the mean latency) is ` +
        `${at('mlid')} with multiple LIDs, ${at('dmodk')} with d-mod-k, ` +
        `${at('mlid, 16 queues')} when senders cycle over all 16 LIDs, and ${at('adaptive')} with adaptive routing.`
      );
    }),
};
