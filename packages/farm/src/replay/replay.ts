import type { RenderSettings } from '@rayfabric/tracer';
import type { PortCounters } from '@rayfabric/transport';
import { checkCount, checkTiling } from '../checks.js';
import { FarmError } from '../errors.js';
import { SimulatedCluster, type SimulatedNode } from '../local/simulated-cluster.js';
import { MAX_THREADS } from '../protocol.js';
import type { Replay, ReplayOptions } from './api.js';
import { CoordinatorMeter } from './coordinator-meter.js';
import { SyntheticWorkload } from './synthetic-workload.js';
import { type Moment, type NodeState, TimelineRecorder } from './timeline.js';

/**
 * Runs the real coordinator, scheduler, workers and messaging over a simulated fabric, with costs in place of pixels.
 * The same options always give the same figures. If a node loses its connection, the replay fails with the cause.
 */
export async function replayFarm(options: ReplayOptions): Promise<Replay> {
  checkReplay(options);
  const { transport, nodes, payloads = 'sizes' } = options;
  const cluster = await SimulatedCluster.create({ ...transport, payloads }, nodes.length);
  try {
    return await cluster.fabric.run(() => new Replayer(cluster, options).run());
  } finally {
    cluster.close();
  }
}

function checkReplay(options: ReplayOptions): void {
  const { workload, nodes, frames = 1, overlap, warmUp } = options;
  checkTiling(options, workload.channels);
  for (const key of ['width', 'height', 'spp'] as const) checkCount(key, workload[key], 1);
  checkCount('nodes', nodes.length, 1);
  checkCount('frames', frames, warmUp ? 2 : 1);
  checkCount('overlap', overlap, 1);
  for (const { threads, speed = 1 } of nodes) {
    checkCount("a node's threads", threads, 1, MAX_THREADS);
    if (!(speed > 0 && speed < Infinity))
      throw new FarmError('bad-option', `a node's speed is ${speed}; it must be positive`);
  }
}

class Replayer {
  private readonly cluster: SimulatedCluster;
  private readonly options: ReplayOptions;
  private readonly synthetic: SyntheticWorkload;
  private readonly meter: CoordinatorMeter;
  private readonly recorders: TimelineRecorder[];
  private readonly frames: Replay['frames'] = [];
  private firstFrameMs = 0;

  constructor(cluster: SimulatedCluster, options: ReplayOptions) {
    const { coordinatorCost = { secondsPerMessage: 0, secondsPerByte: 0 } } = options;
    this.cluster = cluster;
    this.options = options;
    this.synthetic = new SyntheticWorkload(options.workload, cluster.endpoints[0]);
    this.meter = new CoordinatorMeter(coordinatorCost, cluster.endpoints[0].device, cluster.fabric.clock);
    this.recorders = options.nodes.map(({ threads = 1 }) => new TimelineRecorder(threads));
  }

  async run(): Promise<Replay> {
    const { cluster, options, meter } = this;
    const coordinator = await cluster.start(this.describeNodes(), {
      blobs: this.synthetic.source,
      onMessage: () => meter.message(),
      onLeases: ({ nodeId }, leasedThreads) => this.record(nodeId, { leasedThreads, unheard: false }),
    });
    coordinator.on('leave', ({ node, reason }) => this.fail(node.id, reason));

    this.firstFrameMs = cluster.fabric.clock.now();
    let start = this.startAccounts();
    const { frames = 1, overlap = 1, warmUp } = options;
    const renderInTurn = async (): Promise<void> => {
      while (this.frames.length < frames) {
        const frameId = this.frames.length;
        await this.renderFrame(frameId);
        if (warmUp && frameId === 0) start = this.startAccounts();
      }
    };
    await Promise.all(Array.from({ length: overlap }, renderInTurn));

    const end = this.moment();
    return {
      ...coordinator.statistics(),
      seconds: (end.nowMs - start.nowMs) / 1000,
      frames: this.frames,
      timelines: this.recorders.map((recorder) => recorder.advance(end)),
      coordinator: {
        busySeconds: (end.coordinatorBusyMs - start.coordinatorBusyMs) / 1000,
        messages: meter.messages - start.messages,
        tileBytes: meter.tileBytes - start.tileBytes,
      },
      ports: cluster.fabric.portCounters().map((port) => {
        const { from, to } = cluster.fabric.subnet.topology.links[port.link];
        return { ...since(start.ports[port.link], port), ofCoordinator: from === 0 || to === 0 };
      }),
    };
  }

  private describeNodes(): SimulatedNode[] {
    return this.options.nodes.map(({ threads = 1, speed = 1 }, id) => ({
      threads,
      speed,
      blobs: this.synthetic.nodeStore,
      tile: (assignment) => this.synthetic.tile(assignment),
      share: () => this.synthetic.share(),
      onBusyThreads: (count) => this.record(id, { busyThreads: count }),
      onEvent: (event) => {
        if (event.kind === 'scene') this.countMissingScenes(id, -1, true);
        if (event.kind === 'lost') this.fail(id, event.reason);
      },
    }));
  }

  private async renderFrame(frameId: number): Promise<void> {
    const { workload, tile, tilesInFlight, tileFormat, resident = true } = this.options;
    const { width, height, spp } = workload;
    const settings: RenderSettings = { width, height, spp, bounces: 0, seed: 0, filter: 'box' };
    const seconds = (): number => (this.cluster.fabric.clock.now() - this.firstFrameMs) / 1000;
    const frame = { startSeconds: seconds(), endSeconds: 0, tiles: 0 };
    this.frames.push(frame);
    if (frameId === 0 || !resident) for (const id of this.recorders.keys()) this.countMissingScenes(id, 1, false);

    await this.cluster.coordinator.render({
      frameId,
      manifest: this.synthetic.manifest(resident ? 0 : frameId),
      settings,
      channels: this.synthetic.channels,
      region: { x: 0, y: 0, width, height },
      tile,
      tilesInFlight,
      tileFormat,
      merge: (_task, bytes) => {
        frame.tiles++;
        this.meter.tile(bytes.byteLength);
      },
    });
    // A timer waits for the coordinator's processor, so the frame ends only when its last tile has been paid for.
    await new Promise<void>((resolve) => this.cluster.endpoints[0].clock.setTimer(0, resolve));
    frame.endSeconds = seconds();
  }

  /** Both ends hear of a lost connection. The first to hear has the cause. */
  private fail(nodeId: number, reason: string): void {
    this.cluster.coordinator.end(new FarmError('no-workers', `node ${nodeId} lost its connection: ${reason}`));
  }

  private startAccounts() {
    const moment = this.moment();
    for (const recorder of this.recorders) recorder.restart(moment);
    const { messages, tileBytes } = this.meter;
    return { ...moment, messages, tileBytes, ports: this.cluster.fabric.portCounters() };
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
