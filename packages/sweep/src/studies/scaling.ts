import { SweepError } from '../errors.js';
import { formatNumber, formatRatio, formatShare, formatTime } from '../format.js';
import { planSweep } from '../plan.js';
import { isCompleted, type Result } from '../results.js';
import { effortOf, replayAll } from '../run/replay-pool.js';
import type { Study } from './study.js';

const NODES = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512];
const LINKS = ['EDR', '10GbE'];
/** A small cluster, which the findings always describe. */
const SMALL_CLUSTER_NODES = 32;

interface Row {
  link: string;
  nodes: number;
  frameSeconds: number;
  speedup: number;
  efficiency: number;
}

export const study: Study<Row> = {
  title: 'Scaling',
  claim:
    'Tiles are independent, so a frame should speed up in proportion to the nodes until the coordinator limits it.',
  method:
    'The real farm replays one frame, delivery of the scene included, on nodes of one thread each. Tiles take the time ' +
    'that their counted work needs on this machine, and the coordinator is charged its own measured costs.',
  conclusion: 'A final frame scales with the nodes until the coordinator, or delivering the scene, becomes the limit.',
  settings: { link: { label: 'link' }, nodes: { label: 'nodes', log: true } },
  figures: {
    frameSeconds: { label: 'frame time', log: true, format: formatTime },
    speedup: { label: 'speed-up', log: true, format: formatRatio },
    efficiency: { label: 'efficiency', format: formatShare },
  },
  charts: [
    {
      title: 'Speed-up',
      caption: 'Against one node, with the delivery of the scene included.',
      x: 'nodes',
      y: 'speedup',
      series: 'link',
      reference: ({ nodes }) => ({ series: 'ideal', y: nodes }),
    },
    {
      title: "Share of the nodes' time spent rendering",
      caption: 'The rest goes on waiting for the scene, the coordinator and the last tiles.',
      x: 'nodes',
      y: 'efficiency',
      series: 'link',
    },
  ],
  async run({ profile, nodes = NODES, threads, signal, onProgress }) {
    const counts = [...new Set([1, SMALL_CLUSTER_NODES, ...nodes])].sort((a, b) => a - b);
    const plan = planSweep({ nodes: counts, link: LINKS });
    const results: Result[] = [];
    const share = (): number => effortOf(results.map(({ settings }) => settings)) / effortOf(plan.runs);
    const onResult = (result: Result): void => onProgress?.(results.push(result), plan.runs.length, share());
    await replayAll(await profile(), plan.runs, { ...plan, threads, signal, onResult });
    return LINKS.flatMap((link) => {
      const runs = counts.map((nodes) => {
        const result = results.find(({ settings }) => settings.link === link && settings.nodes === nodes) as Result;
        if (!isCompleted(result))
          throw new SweepError('run-failed', `the replay on ${nodes} nodes failed: ${result.error}`);
        return { link, nodes, frameSeconds: result.frameSeconds, efficiency: result.efficiency };
      });
      return runs.map((run) => ({ ...run, speedup: runs[0].frameSeconds / run.frameSeconds }));
    });
  },
  findings: (find, rows) =>
    [...new Set([SMALL_CLUSTER_NODES, rows[rows.length - 1].nodes])].map((nodes) => {
      const [infiniBand, ethernet] = LINKS.map((link) => find({ link, nodes }));
      return (
        `${formatNumber(nodes)} nodes are ${formatRatio(infiniBand.speedup)} as fast as one over EDR, at ` +
        `${formatTime(infiniBand.frameSeconds)} a frame, and ${formatRatio(ethernet.speedup)} over 10GbE.`
      );
    }),
};
