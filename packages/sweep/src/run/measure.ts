import { once } from 'node:events';
import { DEFAULT_WAIT_MS, type Farm, type FarmOptions, type FarmStatistics, startFarm } from '@rayfabric/farm';
import { realClock } from '@rayfabric/transport';
import { SweepError } from '../errors.js';
import type { PreparedScene } from '../prepared-scene.js';
import { type Completed, type FrameSpan, paceOf, percentile } from '../results.js';
import { type Settings, transportOptionsOf } from '../settings.js';

/** Where the nodes of real runs come from. */
export interface Cluster extends Pick<FarmOptions, 'listen' | 'advertise' | 'token' | 'waitForWorkersMs'> {
  /** With `listen`, how many of each run's nodes start on this machine; the others join. Default 0. */
  localNodes?: number;
  /** This machine's total, shared out among its nodes in place of `nodeThreads`. */
  threads?: number;
}

export interface MeasureOptions {
  readonly cluster: Cluster;
  readonly frames: number;
  readonly repeats: number;
  readonly signal?: AbortSignal;
  /** Told when a run cannot begin until more workers have joined. */
  onWaiting?(missing: number, join: NonNullable<Farm['join']>): void;
}

interface FrameTime extends FrameSpan {
  readonly tiles: number;
}

/** Really renders: one frame that delivers the scene and warms up, and then the repeats. */
export async function measure(
  prepared: PreparedScene,
  settings: Settings,
  options: MeasureOptions,
): Promise<Completed> {
  const { localNodes = 0, threads, ...cluster } = options.cluster;
  const nodes = cluster.listen ? localNodes : settings.nodes;
  const farm = await startFarm({
    ...cluster,
    tracer: prepared.tracer,
    transport: transportOptionsOf(settings),
    nodes,
    maxNodes: settings.nodes,
    threads: threads ?? Math.max(1, nodes * (settings.nodeThreads ?? 1)),
    // Otherwise only the sweep's first run would pay for the scene.
    cache: false,
  });
  try {
    await allJoined(farm, settings.nodes, options);
    const frames = await renderFrames(farm, prepared, settings, 1, options.signal);
    const before = farm.statistics();
    const repeatSeconds: number[] = [];
    for (let repeat = 0; repeat < options.repeats; repeat++) {
      const repeated = await renderFrames(farm, prepared, settings, Math.max(1, options.frames - 1), options.signal);
      repeatSeconds.push(paceOf([frames[0], ...repeated]).medianSeconds);
      frames.push(...repeated);
    }
    const after = farm.statistics();
    const { bufferBytes, rnrNaks, retransmittedBytes } = after.transport;
    const last = frames[frames.length - 1];
    const threadSeconds = total(after, 'threads') * (last.endSeconds - frames[0].endSeconds);
    const busySeconds = total(after, 'busySeconds') - total(before, 'busySeconds');
    return {
      settings,
      simulated: false,
      frameSeconds: percentile(repeatSeconds, 0.5),
      efficiency: busySeconds / threadSeconds,
      pace: paceOf(frames),
      repeatSeconds,
      kernelSeconds: busySeconds / (frames.length - 1),
      tiles: last.tiles,
      bufferBytes,
      rnrNaks,
      retransmittedBytes,
    };
  } finally {
    await farm.close();
  }
}

function total({ nodes }: FarmStatistics, figure: 'threads' | 'busySeconds'): number {
  return nodes.reduce((sum, node) => sum + node[figure], 0);
}

async function allJoined(farm: Farm, nodes: number, { cluster, signal, onWaiting }: MeasureOptions): Promise<void> {
  const joined = (): number => farm.statistics().nodes.filter(({ connected }) => connected).length;
  await farm.ready;
  if (joined() === nodes) return;
  if (!cluster.listen || !farm.join) throw new SweepError('run-failed', `only ${joined()} of ${nodes} nodes started`);

  onWaiting?.(nodes - joined(), farm.join);
  const waitMs = cluster.waitForWorkersMs ?? DEFAULT_WAIT_MS;
  // Not AbortSignal.timeout: within AbortSignal.any, Node 20 collects it as garbage and it never fires.
  const patience = new AbortController();
  const timer = realClock.setTimer(waitMs, () => patience.abort());
  const stop = AbortSignal.any([patience.signal, ...(signal ? [signal] : [])]);
  try {
    while (joined() < nodes) await once(farm, 'join', { signal: stop });
  } catch {
    throw new SweepError('run-failed', `only ${joined()} of ${nodes} nodes joined in ${waitMs / 1000} s`);
  } finally {
    timer.cancel();
  }
}

async function renderFrames(
  farm: Farm,
  { scene, settings, region }: PreparedScene,
  { tile, tilesInFlight, tileFormat, framesInFlight = 1 }: Settings,
  count: number,
  signal?: AbortSignal,
): Promise<FrameTime[]> {
  const request = { manifest: scene.manifest, settings, region, tile, tilesInFlight, tileFormat };
  const times: FrameTime[] = [];
  let started = 0;
  const renderInTurn = async (): Promise<void> => {
    while (started++ < count) {
      const startSeconds = performance.now() / 1000;
      const { tiles } = await farm.render(request, { signal });
      times.push({ startSeconds, endSeconds: performance.now() / 1000, tiles });
    }
  };
  await Promise.all(Array.from({ length: framesInFlight }, renderInTurn));
  return times;
}
