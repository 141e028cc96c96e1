import type { Farm, FarmStatistics } from '@rayfabric/farm';
import type { RenderStatistics } from '@rayfabric/library';
import { tell } from '../../terminal/output.js';
import { ProgressBar } from '../../terminal/progress.js';
import { formatTable } from '../../terminal/table.js';
import { formatBytes, formatSeconds } from '../../terminal/units.js';

export interface FrameOutcome {
  /** Absent for a still. */
  frame?: number;
  file: string;
  /** Absent if the frame was finished already. */
  statistics?: RenderStatistics;
}

export interface Outcome extends FarmStatistics {
  frames: FrameOutcome[];
  seconds: { load: number; render: number };
  warnings: string[];
}

const MAX_NODES_LISTED = 32;

/** Tells of joins and failures as they happen, and draws the progress of `frameCount` frames. */
export function followProgress(
  farm: Farm,
  frameCount: number,
  expectJoiners: boolean,
): { skip(): void; finish(): void } {
  const bar = new ProgressBar();
  const fractions = new Map<number, number>();
  let doneFrames = 0;
  const skip = (frames: number): void => {
    doneFrames += frames;
    bar.skip(frames / frameCount);
  };
  // The work begins when there is both a frame and a node, so the later of these counts.
  farm.once('frame', () => bar.start()).once('join', () => bar.start());
  farm.on('join', ({ node, rejoined }) => {
    if (expectJoiners || rejoined)
      tell(
        `Node ${node.id} (${node.name}) ${rejoined ? 'rejoined' : 'joined'} with ${plural(node.threads, 'thread')}.`,
      );
  });
  farm.on('leave', ({ node, reason, leases }) =>
    tell(`Lost node ${node.id} (${node.name}): ${reason}. ${plural(leases, 'tile')} will go to others.`),
  );
  farm.on('waiting', ({ timeoutMs }) =>
    tell(`No workers. Waiting up to ${formatSeconds(timeoutMs / 1000)} for one to join.`),
  );
  farm.on('frame', ({ frameId, resumedTiles, doneSamples, totalSamples }) => {
    fractions.set(frameId, doneSamples / totalSamples);
    skip(doneSamples / totalSamples);
    if (resumedTiles > 0) tell(`Resumed ${plural(resumedTiles, 'tile')} from the checkpoint.`);
  });
  farm.on('tile', ({ frameId, doneSamples, totalSamples }) => {
    const fraction = doneSamples / totalSamples;
    doneFrames += fraction - (fractions.get(frameId) ?? 0);
    fractions.set(frameId, fraction);
    bar.update(doneFrames / frameCount, frameCount > 1 ? `${Math.floor(doneFrames)} of ${frameCount} frames` : '');
  });
  return { skip: () => skip(1), finish: () => bar.finish() };
}

function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

function rendered({ frames }: Outcome): RenderStatistics[] {
  return frames.flatMap(({ statistics }) => statistics ?? []);
}

/** Of a sequence, the mean. */
function simulatedFrameSeconds(outcome: Outcome): number | undefined {
  const times = rendered(outcome).flatMap(({ simulatedSeconds }) => simulatedSeconds ?? []);
  return times.length > 0 ? times.reduce((sum, seconds) => sum + seconds) / times.length : undefined;
}

export function jsonReport(outcome: Outcome): object {
  const { frames, seconds, nodes, transport, warnings } = outcome;
  const frameSeconds = simulatedFrameSeconds(outcome);
  const listed = frames.map(({ frame, file, statistics }) => ({
    frame,
    file,
    skipped: !statistics,
    seconds: statistics?.seconds,
  }));
  return {
    ...(frames[0].frame === undefined ? { output: frames[0].file } : { frames: listed }),
    seconds: { ...seconds, total: performance.now() / 1000 },
    simulated: frameSeconds === undefined ? undefined : { frameSeconds },
    nodes,
    transport,
    resumedTiles: rendered(outcome).reduce((sum, { resumedTiles }) => sum + resumedTiles, 0),
    warnings,
  };
}

export function closingReport(outcome: Outcome): string {
  const { frames, seconds, transport } = outcome;
  const made = rendered(outcome).length;
  const skipped = frames.length > made ? `, and skipped ${frames.length - made} finished already` : '';
  const files =
    frames.length === 1 && !skipped ? frames[0].file : `${plural(made, 'frame')}${skipped} (${frames[0].file} onwards)`;
  const frameSeconds = simulatedFrameSeconds(outcome);
  const faults = transport.rnrNaks + transport.retransmittedBytes > 0;
  return [
    made > 0 && nodeTable(outcome),
    faults &&
      `${transport.name}: ${plural(transport.rnrNaks, 'RNR NAK')}, ${formatBytes(transport.retransmittedBytes)} resent.`,
    frameSeconds !== undefined &&
      `Simulated frame time on ${plural(outcome.nodes.length, 'node')}: ${formatSeconds(frameSeconds)}.`,
    `Loaded in ${formatSeconds(seconds.load)}, rendered in ${formatSeconds(seconds.render)} over ${transport.name}.`,
    `Wrote ${files}`,
  ]
    .filter(Boolean)
    .join('\n');
}

function nodeTable({ nodes, transport }: Outcome): string {
  const samples = nodes.reduce((sum, node) => sum + node.samples, 0);
  const rows = nodes
    .slice(0, MAX_NODES_LISTED)
    .map((node) => [
      node.id,
      node.name,
      node.threads,
      node.tiles,
      `${((100 * node.samples) / Math.max(samples, 1)).toFixed(1)}%`,
      formatSeconds(node.busySeconds),
      formatBytes(node.bytesReceived),
      formatBytes(node.bytesSent),
    ]);
  const busy = transport.name === 'sim' ? 'busy (simulated)' : 'busy';
  const table = formatTable(['node', 'name', 'threads', 'tiles', 'share', busy, 'received', 'sent'], rows);
  return nodes.length > rows.length
    ? `${table}\n… and ${nodes.length - rows.length} more; --json lists them all.`
    : table;
}
