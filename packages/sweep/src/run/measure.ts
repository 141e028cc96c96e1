import { once } from 'node:events';
import {
  DEFAULT_WAIT_MS,
  type Farm,
  type FarmDisplay,
  type FarmOptions,
  type FarmStatistics,
  runFrames,
  startFarm,
} from '@rayfabric/farm';
import { Frame } from '@rayfabric/film';
import { channelCount } from '@rayfabric/tracer';
import { realClock } from '@rayfabric/transport';
import { percentile } from '../collections.js';
import { SweepError } from '../errors.js';
import { type PreparedScene, regionOf } from '../prepared-scene.js';
import { type Completed, paceOf, steadyFrames } from '../results.js';
import { type Settings, transportOptionsOf } from '../settings.js';

/** Where the nodes of real runs come from. */
export interface Cluster
  extends Pick<FarmOptions, 'listen' | 'advertise' | 'token' | 'waitForWorkersMs' | 'coordinatorTimes'> {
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
    const { warmUp, frames: each, overlap } = steadyFrames(Math.max(1, options.frames - 1), settings);
    let [before, after] = [farm.statistics(), farm.statistics()];
    const frames = await runFrames(
      {
        ...{ warmUp, overlap, frames: each * options.repeats },
        nowSeconds: () => performance.now() / 1000,
        onBegin: () => (before = farm.statistics()),
        onEnd: () => (after = farm.statistics()),
      },
      frameRenderer(farm, prepared, settings, options.signal),
    );
    const endOf = (repeat: number): number => frames[warmUp + repeat * each - 1].endSeconds;
    const repeatSeconds = Array.from(
      { length: options.repeats },
      (_, repeat) => (endOf(repeat + 1) - endOf(repeat)) / each,
    );
    const pace = { ...paceOf(frames, warmUp), framesPerSecond: 1 / percentile(repeatSeconds, 0.5) };
    const { bufferBytes, rnrNaks, retransmittedBytes } = after.transport;
    const last = frames[frames.length - 1];
    const threadSeconds = total(after, 'threads') * (last.endSeconds - endOf(0));
    const busySeconds = total(after, 'busySeconds') - total(before, 'busySeconds');
    return {
      settings,
      simulated: false,
      frameSeconds: pace.medianSeconds,
      // A tile is counted when it arrives, and may have been begun before the measuring was.
      efficiency: Math.min(1, busySeconds / threadSeconds),
      pace,
      threads: total(after, 'threads'),
      repeatSeconds,
      kernelSeconds: busySeconds / (frames.length - warmUp),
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

/** Each frame in flight has a frame's memory of its own, which it uses again. */
function frameRenderer(
  farm: Farm,
  prepared: PreparedScene,
  { tile, tilesInFlight, tileFormat }: Settings,
  signal?: AbortSignal,
): (frameId: number, lane: number) => Promise<{ tiles: number }> {
  const { scene, settings } = prepared;
  const { manifest } = scene;
  const region = regionOf(prepared);
  if (tileFormat === 'display') {
    const displays: FarmDisplay[] = [];
    return async (frameId, lane) => {
      displays[lane] ??= farm.openDisplay();
      // With the same seed, the nodes would have the samples already.
      const request = {
        manifest,
        settings: { ...settings, seed: frameId },
        look: { exposure: 0 },
        samples: settings.spp,
      };
      const frame = await displays[lane].draw(request, signal);
      frame.release();
      return { tiles: frame.shares.size };
    };
  }
  const frames: Frame[] = [];
  return async (_frameId, lane) => {
    frames[lane] ??= new Frame({ ...region, channels: channelCount(settings) });
    const frame = frames[lane];
    frame.samples.fill(0);
    const { tiles } = await farm.render(
      { manifest, settings, region, frame, tile, tilesInFlight, tileFormat },
      { signal },
    );
    return { tiles };
  };
}
