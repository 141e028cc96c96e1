import type { Farm, FarmStatistics } from '@rayfabric/farm';
import type { Rendering, RenderOptions, RenderStatistics } from '@rayfabric/library';
import { asFlags } from '../../terminal/as-flags.js';
import { tell } from '../../terminal/output.js';
import { ProgressBar } from '../../terminal/progress.js';
import { formatTable } from '../../terminal/table.js';
import { formatBytes, formatSeconds, plural } from '../../terminal/units.js';

export interface FrameOutcome extends Pick<Rendering, 'camera' | 'exposure'> {
  /** Absent for a still. */
  frame?: number;
  file: string;
  /** What sets it apart in a batch. */
  choices?: Pick<RenderOptions, 'variant' | 'camera' | 'azimuth'>;
  /** Absent if the frame was finished already. */
  statistics?: RenderStatistics;
}

export interface Outcome extends FarmStatistics {
  frames: FrameOutcome[];
  videos: string[];
  isBatch: boolean;
  seconds: { load: number; render: number };
  warnings: string[];
  options: RenderOptions;
  /** The user gave nodes or a fabric. Without them, the one simulated node is no concern of theirs. */
  asksForFarm: boolean;
}

const MAX_NODES_LISTED = 32;

/** Draws the progress of `frameCount` frames. */
export function followProgress(farm: Farm, frameCount: number): { skip(): void; finish(): void } {
  const bar = new ProgressBar();
  const fractions = new Map<number, number>();
  let doneFrames = 0;
  const skip = (frames: number): void => {
    doneFrames += frames;
    bar.skip(frames / frameCount);
  };
  // The work begins when there is both a frame and a node, so the later of these counts.
  farm.once('frame', () => bar.start()).once('join', () => bar.start());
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

function rendered({ frames }: Outcome): RenderStatistics[] {
  return frames.flatMap(({ statistics }) => statistics ?? []);
}

const isGuided = (outcome: Outcome): boolean => rendered(outcome).some(({ guided }) => guided);

/** Of a sequence, the mean. */
function simulatedFrameSeconds(outcome: Outcome): number | undefined {
  const times = rendered(outcome).flatMap(({ simulatedSeconds }) => simulatedSeconds ?? []);
  return times.length > 0 ? times.reduce((sum, seconds) => sum + seconds) / times.length : undefined;
}

export function jsonReport(outcome: Outcome): object {
  const { frames, seconds, nodes, transport, paging, warnings } = outcome;
  const frameSeconds = simulatedFrameSeconds(outcome);
  const { lookFrom, lookAt, fov, projection } = frames[0].camera;
  const listed = frames.map(({ frame, file, choices, statistics }) => ({
    frame,
    file,
    ...(outcome.isBatch ? choices : {}),
    skipped: !statistics,
    seconds: statistics?.seconds,
  }));
  return {
    ...(frames[0].frame === undefined && !outcome.isBatch ? { output: frames[0].file } : { frames: listed }),
    videos: outcome.videos.length > 0 ? outcome.videos : undefined,
    camera: { lookFrom, lookAt, fov, projection },
    exposure: frames[0].exposure,
    guided: isGuided(outcome),
    seconds: { ...seconds, total: performance.now() / 1000 },
    simulated: frameSeconds === undefined ? undefined : { frameSeconds },
    nodes,
    transport,
    paging,
    resumedTiles: rendered(outcome).reduce((sum, { resumedTiles }) => sum + resumedTiles, 0),
    warnings,
  };
}

export function closingReport(outcome: Outcome): string {
  const { frames, seconds, transport } = outcome;
  const made = rendered(outcome).length;
  const skipped = frames.length > made ? `, and skipped ${frames.length - made} finished already` : '';
  const files =
    frames.length === 1 && !skipped
      ? frames[0].file
      : `${plural(made, frames[0].frame === undefined ? 'picture' : 'frame')}${skipped} (${frames[0].file} onwards)`;
  const isFarm = outcome.asksForFarm || transport.name !== 'sim';
  return [
    ...(isFarm && made > 0 ? farmReport(outcome) : []),
    pagingReport(outcome),
    choices(outcome),
    `Loaded in ${formatSeconds(seconds.load)}, rendered in ${formatSeconds(seconds.render)}${isFarm ? ` over ${transport.name}` : ''}${isGuided(outcome) ? ', with guiding' : ''}.`,
    `Wrote ${files}`,
    ...outcome.videos.map((video) => `Wrote ${video}`),
  ]
    .filter(Boolean)
    .join('\n');
}

function farmReport(outcome: Outcome): (string | false)[] {
  const { transport, nodes } = outcome;
  const frameSeconds = simulatedFrameSeconds(outcome);
  return [
    nodeTable(outcome),
    transport.rnrNaks + transport.retransmittedBytes > 0 &&
      `${transport.name}: ${plural(transport.rnrNaks, 'RNR NAK')}, ${formatBytes(transport.retransmittedBytes)} resent.`,
    frameSeconds !== undefined &&
      `Simulated frame time on ${plural(nodes.length, 'node')}: ${formatSeconds(frameSeconds)}.`,
  ];
}

function pagingReport({ paging, transport }: Outcome): string | false {
  if (!paging?.misses) return false;
  const sources = Object.entries({
    disk: paging.bytesFromDisk,
    'other nodes': paging.bytesFromPeers,
    'the coordinator': paging.bytesFromCoordinator,
  }).map(([source, bytes]) => {
    const isSimulated = transport.name === 'sim' && source !== 'disk';
    return bytes > 0 ? `, ${formatBytes(bytes)} from ${source}${isSimulated ? ' (simulated)' : ''}` : '';
  });
  return `The scene was paged: ${plural(paging.misses, 'page fault')}${sources.join('')}.`;
}

/** The camera and the exposure, as the flags that would give them. */
function choices({ frames: [{ camera, exposure }], options }: Outcome): string {
  const { lookFrom, lookAt, fov, projection, index } = camera;
  // Enough digits to place the camera within a hundred-thousandth of its distance, however far out the model lies.
  const distance = Math.hypot(...lookFrom.map((value, axis) => value - lookAt[axis]));
  const decimals = Math.max(0, Math.min(100, 5 - Math.floor(Math.log10(distance))));
  const rounded = (point: readonly number[]): number[] => point.map((value) => Number(value.toFixed(decimals)));
  const pose = {
    lookFrom: rounded(lookFrom),
    lookAt: rounded(lookAt),
    fov,
    projection: projection === 'perspective' ? undefined : projection,
  };
  const flags = asFlags({ up: options.up, ...pose, exposure: Number(exposure.toFixed(3)) }).join(' ');
  const isScenes = index !== undefined && !options.lookFrom;
  return `Camera${isScenes ? ` ${index} of the scene` : ''}: ${flags}`;
}

function nodeTable({ nodes, transport }: Outcome): string {
  const samples = nodes.reduce((sum, node) => sum + node.samples, 0);
  const share = (part: number): string => `${((100 * part) / Math.max(samples, 1)).toFixed(1)}%`;
  const listed = nodes.slice(0, MAX_NODES_LISTED);
  const rows = listed.flatMap((node) => [
    [
      node.id,
      node.name,
      node.threads,
      node.tiles,
      share(node.samples),
      formatSeconds(node.busySeconds),
      formatBytes(node.bytesReceived),
      formatBytes(node.bytesSent),
    ],
    ...node.gpus.map((gpu) => ['', `of which ${gpu.name}`, '', '', share(gpu.samples), '', '', '']),
  ]);
  const busy = transport.name === 'sim' ? 'busy (simulated)' : 'busy';
  const table = formatTable(['node', 'name', 'threads', 'tiles', 'share', busy, 'received', 'sent'], rows);
  return nodes.length > listed.length
    ? `${table}\n… and ${nodes.length - listed.length} more; --json lists them all.`
    : table;
}
