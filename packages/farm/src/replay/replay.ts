import type { RenderSettings } from '@rayfabric/tracer';
import type { Memory, PortCounters } from '@rayfabric/transport';
import { checkCount, checkTiling } from '../checks.js';
import type { Display } from '../display/display.js';
import { FarmError } from '../errors.js';
import { SimulatedCluster, type SimulatedNode } from '../local/simulated-cluster.js';
import { MAX_THREADS } from '../protocol.js';
import type { Replay, ReplayOptions } from './api.js';
import { runFrames } from './steady-state.js';
import { SyntheticWorkload } from './synthetic-workload.js';
import { ThreadMeter } from './thread-meter.js';
import { type Moment, type NodeState, TimelineRecorder } from './timeline.js';

/** Any will do. It gives the messages their real size. */
const CAMERA: RenderSettings['camera'] = {
  matrix: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1],
  projection: 'perspective',
  halfHeight: 1,
  shift: [0, 0],
  near: 0,
  apertureRadius: 0,
  focusDistance: 1,
};

/**
 * Runs the real coordinator, scheduler, workers and messaging over a simulated fabric, with costs in place of pixels.
 * The same options always give the same figures. If a node loses its connection, the replay fails with the cause.
 */
export async function replayFarm(options: ReplayOptions): Promise<Replay> {
  checkReplay(options);
  const { transport, nodes, payloads = 'sizes' } = options;
  const cluster = await SimulatedCluster.create({ ...transport, payloads }, nodes.length, options.machines);
  try {
    return await cluster.fabric.run(() => new Replayer(cluster, options).run());
  } finally {
    cluster.close();
  }
}

function checkReplay(options: ReplayOptions): void {
  const { workload, nodes, frames, overlap, warmUp, tileFormat } = options;
  if (tileFormat !== 'display') checkTiling({ ...options, tileFormat }, workload.channels);
  for (const key of ['width', 'height', 'spp'] as const) checkCount(key, workload[key], 1);
  checkCount('nodes', nodes.length, 1);
  checkCount('frames', frames, 1);
  checkCount('warmUp', warmUp, 0);
  checkCount('overlap', overlap, 1);
  for (const { threads, speed = 1 } of nodes) {
    checkCount("a node's threads", threads, 1, MAX_THREADS);
    if (!(speed > 0 && speed < Infinity))
      throw new FarmError('bad-option', `a node's speed is ${speed}; it must be positive`);
  }
}

/** The counters at one moment. */
interface Accounts extends Moment {
  messages: number;
  tileBytes: number;
  nodeBusyMs: number[];
  ports: PortCounters[];
}

class Replayer {
  private readonly synthetic: SyntheticWorkload;
  private readonly meter: ThreadMeter;
  private readonly nodeMeters: ThreadMeter[];
  private readonly recorders: TimelineRecorder[];
  /** One for each frame in flight. */
  private readonly displays: Display[] = [];

  constructor(
    private readonly cluster: SimulatedCluster,
    private readonly options: ReplayOptions,
  ) {
    const [own, ...others] = cluster.endpoints;
    this.synthetic = new SyntheticWorkload(options.workload, own);
    this.meter = new ThreadMeter(options.coordinatorCost, own.device, cluster.fabric.clock);
    this.nodeMeters = others.map(({ device }) => new ThreadMeter(options.nodeCost, device, cluster.fabric.clock));
    this.recorders = options.nodes.map(({ threads = 1 }) => new TimelineRecorder(threads));
  }

  async run(): Promise<Replay> {
    const { cluster, options, recorders } = this;
    const coordinator = await cluster.start(this.describeNodes(), {
      blobs: this.synthetic.source,
      coordinatorTimes: options.coordinatorTimes,
      onMessage: () => this.meter.message(),
      onLeases: ({ nodeId }, leasedThreads) => this.record(nodeId, { leasedThreads, unheard: false }),
    });
    coordinator.on('leave', ({ node, reason }) => this.fail(node.id, reason));

    const { frames = 1, overlap = 1, warmUp = 0 } = options;
    const firstMs = cluster.fabric.clock.now();
    let [start, end] = [this.accounts(), this.accounts()];
    let timelines: Replay['timelines'] = [];
    const onBegin = (): void => {
      start = this.accounts();
      for (const recorder of recorders) recorder.restart(start);
    };
    const onEnd = (): void => {
      end = this.accounts();
      timelines = recorders.map((recorder) => structuredClone(recorder.advance(end)));
    };
    const nowSeconds = (): number => (cluster.fabric.clock.now() - firstMs) / 1000;
    const spans = await runFrames({ frames, overlap, warmUp, nowSeconds, onBegin, onEnd }, (id, lane) =>
      this.renderFrame(id, lane),
    );
    return { ...coordinator.statistics(), ...this.between(start, end), frames: spans, timelines };
  }

  private between(
    start: Accounts,
    end: Accounts,
  ): Pick<Replay, 'seconds' | 'coordinator' | 'nodeMainThreadSeconds' | 'ports'> {
    const { fabric, endpoints } = this.cluster;
    return {
      seconds: (end.nowMs - start.nowMs) / 1000,
      coordinator: {
        busySeconds: (end.coordinatorBusyMs - start.coordinatorBusyMs) / 1000,
        messages: end.messages - start.messages,
        tileBytes: end.tileBytes - start.tileBytes,
      },
      nodeMainThreadSeconds: Math.max(...end.nodeBusyMs.map((ms, node) => ms - start.nodeBusyMs[node])) / 1000,
      ports: end.ports.map((port) => {
        const { from, to } = fabric.subnet.topology.links[port.link];
        return { ...since(start.ports[port.link], port), ofCoordinator: [from, to].includes(endpoints[0].device.host) };
      }),
    };
  }

  private describeNodes(): SimulatedNode[] {
    return this.options.nodes.map(({ threads = 1, speed = 1 }, id) => {
      const meter = this.nodeMeters[id];
      const charged = <Tile extends { bytes: Memory }>(tile: Tile): Tile => {
        meter.tile(tile.bytes.byteLength);
        return tile;
      };
      return {
        threads,
        speed,
        blobs: this.synthetic.nodeStore,
        tile: (assignment) => charged(this.synthetic.tile(assignment)),
        share: () => ({ refine: (order) => charged(this.synthetic.share(order)), release() {} }),
        onMessage: () => meter.message(),
        onBusyThreads: (busyThreads) => {
          const hasDrawn = busyThreads === 0 && this.displays.length > 0;
          this.record(id, hasDrawn ? { busyThreads, leasedThreads: 0, unheard: false } : { busyThreads });
        },
        onEvent: (event) => {
          if (event.kind === 'scene') this.countMissingScenes(id, -1, true);
          if (event.kind === 'lost') this.fail(id, event.reason);
        },
      };
    });
  }

  private async renderFrame(frameId: number, lane: number): Promise<{ tiles: number }> {
    const { workload, tile, tilesInFlight, tileFormat, resident = true } = this.options;
    const { coordinator, endpoints } = this.cluster;
    const { width, height, spp } = workload;
    const settings: RenderSettings = { width, height, spp, bounces: 0, seed: frameId, filter: 'box', camera: CAMERA };
    const manifest = this.synthetic.manifest(resident ? 0 : frameId);
    if (frameId === 0 || !resident) for (const id of this.recorders.keys()) this.countMissingScenes(id, 1, false);

    let tiles = 0;
    if (tileFormat === 'display') {
      this.displays[lane] ??= coordinator.openDisplay();
      for (const [id, { threads = 1 }] of this.options.nodes.entries())
        this.record(id, { leasedThreads: resident && frameId > 0 ? threads : 0 });
      const frame = await this.displays[lane].draw({ manifest, settings, look: { exposure: 0 }, samples: spp });
      tiles = frame.shares.size;
      frame.release();
    } else {
      const merge = (_task: unknown, bytes: Memory): void => {
        tiles++;
        this.meter.tile(bytes.byteLength);
      };
      const { channels } = this.synthetic;
      const region = { x: 0, y: 0, width, height };
      await coordinator.render({
        frameId,
        manifest,
        settings,
        channels,
        region,
        tile,
        tilesInFlight,
        tileFormat,
        merge,
      });
    }
    // A timer waits for the coordinator's processor, so the frame ends only when its last tile has been paid for.
    await new Promise<void>((resolve) => endpoints[0].clock.setTimer(0, resolve));
    return { tiles };
  }

  /** Both ends hear of a lost connection. The first to hear has the cause. */
  private fail(nodeId: number, reason: string): void {
    this.cluster.coordinator.end(new FarmError('no-workers', `node ${nodeId} lost its connection: ${reason}`));
  }

  private accounts(): Accounts {
    const { messages, tileBytes } = this.meter;
    const nodeBusyMs = this.nodeMeters.map(({ busyMs }) => busyMs);
    return { ...this.moment(), messages, tileBytes, nodeBusyMs, ports: this.cluster.fabric.portCounters() };
  }

  private countMissingScenes(nodeId: number, change: number, unheard: boolean): void {
    this.record(nodeId, { missingScenes: this.recorders[nodeId].state.missingScenes + change, unheard });
  }

  private record(nodeId: number, change: Partial<NodeState>): void {
    this.recorders[nodeId].advance(this.moment());
    Object.assign(this.recorders[nodeId].state, change);
  }

  private moment(): Moment {
    return { nowMs: this.cluster.fabric.clock.now(), coordinatorBusyMs: this.meter.busyMs };
  }
}

function since(start: PortCounters, end: PortCounters): PortCounters {
  return {
    ...end,
    packets: end.packets - start.packets,
    bytes: end.bytes - start.bytes,
    busyMs: end.busyMs - start.busyMs,
    creditWaitMs: end.creditWaitMs - start.creditWaitMs,
    droppedPackets: end.droppedPackets - start.droppedPackets,
  };
}
