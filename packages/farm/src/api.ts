import type { EventEmitter } from 'node:events';
import type { Frame, Look, Rect, TileFormat } from '@rayfabric/film';
import type { DeviceShare, Manifest, RenderSettings, Tracer } from '@rayfabric/tracer';
import type { TransportOptions } from '@rayfabric/transport';
import type { FarmError } from './errors.js';
import type { CoordinatorTimes } from './scheduler/tile-size.js';

/** How long a coordinator waits for workers, and a worker for its coordinator. */
export const DEFAULT_WAIT_MS = 300_000;

export interface GpuChoice {
  /** OpenCL devices to render on: `all` for every GPU, or indices and parts of names. With it, `threads` may be 0. */
  gpu?: string;
  /** Which of those to take, when other processes see them too. */
  gpuShare?: DeviceShare;
}

export interface FarmOptions extends GpuChoice {
  /** Hears how the local nodes' GPUs are getting on, before the farm has started. */
  onGpuEvent?(event: WorkerRemark): void;
  /** Stops waiting for them, so that starting fails with its reason. */
  signal?: AbortSignal;
  /** Holds the blobs of every scene to be rendered. Its threads also do the rendering of `sim` nodes. */
  tracer: Tracer;
  /** Its `heartbeatTimeoutMs` is how long a silent worker keeps its leases. */
  transport?: TransportOptions;
  /** Nodes to start on this machine: 1 by default, or 0 with `listen`. */
  nodes?: number;
  /** This machine's total, shared out among `tcp` or `verbs` nodes, which get at least one each. Default: the tracer's. */
  threads?: number;
  /** The most that each local node holds of a scene. By default `tcp` and `verbs` nodes share the tracer's. */
  memory?: number;
  /** `HOST:PORT` at which other workers may join; port 0 picks a free one. Without it, nobody else is expected. */
  listen?: string;
  /** The host that workers are told to join, where that is not the one in `listen` (`0.0.0.0`, say). */
  advertise?: string;
  /** What a worker must know to join. Default: `RAYFABRIC_TOKEN`, or a random one. */
  token?: string;
  /** Whether to encrypt TCP. By default it is, except on loopback. */
  tls?: boolean;
  /** Workers that a launcher is about to start, all of which get to try a scene. Default with `listen`: any number. */
  expectedNodes?: number;
  /** Threads that a launcher is about to bring, so that the first tiles are cut small enough for all of them. */
  expectedThreads?: number;
  /** Where local `tcp` and `verbs` nodes keep blobs; see `WorkerOptions`. */
  cache?: CacheOptions | false;
  /** Told where workers join, before local nodes have checked their GPUs, so that others can check theirs meanwhile. */
  onListening?(join: NonNullable<Farm['join']>): Promise<void>;
  /** Workers that join after this many nodes have are left idle. */
  maxNodes?: number;
  /** What tiles cost this coordinator, so that automatic ones are cut to suit it. */
  coordinatorTimes?: CoordinatorTimes;
  /** How long a frame waits when it has no worker, before it fails with `no-workers`. Default 300,000. */
  waitForWorkersMs?: number;
}

export interface CacheOptions {
  /** Default: `RAYFABRIC_CACHE`, or `rayfabric` in the user's cache folder. */
  directory?: string;
  /** The least recently used blobs go when there is more than this. By default it follows the free disk. */
  maxBytes?: number;
}

/** How a frame is cut up and carried. Only `tileFormat` can change a pixel. */
export interface Tiling {
  /** The side of a tile in pixels. By default tiles are cut to suit each node, and shrink near the end. */
  tile?: number;
  /** Tiles that each thread has to work on, the running one included. By default, two and one to spare. */
  tilesInFlight?: number;
  /** Default `f32`. */
  tileFormat?: TileFormat;
  /** Renders passes of 1, 1, 2, 4... samples over the whole frame. No effect with `noise` or a lossy `tileFormat`. */
  progressive?: boolean;
}

export interface FrameRequest extends Tiling {
  /** Its blobs must be in the farm's tracer when `render` is called; the farm holds them until the frame is done. */
  manifest: Manifest;
  settings: RenderSettings;
  /** Default: the whole image. */
  region?: Rect;
  /** Rendered into, and continued from whatever samples it holds. It must cover the region. Default: a new one. */
  frame?: Frame;
  /** How many tiles of `frame` came from a checkpoint. It is only passed on, to the `frame` event and the result. */
  resumedTiles?: number;
  /** It trains a guide and is no picture, so it has no events, and counts for no node's tiles or samples. */
  isTraining?: boolean;
}

export interface FrameOptions {
  signal?: AbortSignal;
  /** Hears the `tile` events of this frame alone. It must not throw. */
  onTile?(tile: FarmEvents['tile'][0]): void;
}

/** One frame of a display. */
export interface DisplayRequest {
  /** Its blobs must be in the farm's tracer. */
  manifest: Manifest;
  /** `spp` is how far the picture is expected to go. `noise` is ignored. */
  settings: RenderSettings;
  look: Look & { exposure: number };
  /** How many each pixel is to have. If only this or the look has changed, the nodes add to the sums that they hold. */
  samples: number;
}

export interface DisplayFrame {
  /** sRGB rgba, top row first, as `Rendering.toBytes` would give it. Valid until `release`. */
  readonly pixels: Uint8Array;
  /** The part of the pixels that each node drew, by its id. */
  readonly shares: ReadonlyMap<number, number>;
  release(): void;
}

/** A picture whose sums stay on the nodes. */
export interface FarmDisplay {
  /** One at a time. An abort stops the nodes at once, loses their sums, and rejects with the signal's reason. */
  draw(request: DisplayRequest, signal?: AbortSignal): Promise<DisplayFrame>;
  close(): void;
}

/** What a node says of one of its engines when it joins. */
export interface EngineInfo {
  kind: 'cpu' | 'gpu';
  /** Chosen by the worker: text, never markup. */
  name: string;
  threads: number;
  /** Of each thread, where a typical processor thread has 1. It decides the size of tiles. */
  speed: number;
}

export interface NodeInfo {
  /** Counts from 0, local nodes first. A worker that rejoins keeps its id. */
  id: number;
  /** Chosen by the worker: text, never markup. */
  name: string;
  /** Of its processor. */
  threads: number;
}

/** Totals since the farm started, seen from the node. */
export interface NodeStatistics extends NodeInfo {
  connected: boolean;
  /** Tiles that went into a frame. A duplicate that lost the race does not count. */
  tiles: number;
  /** Pixels × samples in those tiles. */
  samples: number;
  /** With the samples that each rendered. */
  engines: (EngineInfo & { samples: number })[];
  gpus: { name: string; samples: number }[];
  /** Thread time spent on them; simulated on `sim`. */
  busySeconds: number;
  /** To and from the coordinator and other workers. */
  bytesSent: number;
  bytesReceived: number;
}

/** Over all nodes. A page that a home fetches for another node counts twice: from the coordinator, and from a peer. */
export interface PagingStatistics {
  /** Times that a ray wanted a page that was not in the kernel's memory. */
  misses: number;
  bytesFromDisk: number;
  bytesFromPeers: number;
  bytesFromCoordinator: number;
}

export interface FarmStatistics {
  nodes: NodeStatistics[];
  /** The counts are over all nodes; `bufferBytes` is the coordinator's receive buffers at their peak. */
  transport: { name: string; rnrNaks: number; retransmittedBytes: number; bufferBytes: number };
  /** All zero while scenes are resident. */
  paging?: PagingStatistics;
}

export interface RenderedFrame extends FarmStatistics {
  frame: Frame;
  /** Wall time from the call until the last tile was in the frame. */
  seconds: number;
  /** The same span on the simulated clock; only on `sim`. */
  simulatedSeconds?: number;
  tiles: number;
  /** Tiles that came from the checkpoint. */
  resumedTiles: number;
}

/** `frameId` counts calls of `render` from 0. Progress is in samples: pixels × samples a pixel. */
export interface FarmEvents {
  /** `frame` fills as tiles arrive, and already holds what the checkpoint had. */
  frame: [{ frameId: number; frame: Frame; resumedTiles: number; doneSamples: number; totalSamples: number }];
  /** The tile is in the frame, whose pixels there now hold `sampleEnd` samples. */
  tile: [
    {
      frameId: number;
      nodeId: number;
      rect: Rect;
      sampleStart: number;
      sampleEnd: number;
      doneSamples: number;
      totalSamples: number;
    },
  ];
  join: [{ node: NodeInfo; rejoined: boolean }];
  /** Its leases have gone back to be shared out. */
  leave: [{ node: NodeInfo; reason: string; leases: number }];
  /** There is work and no worker; unless one joins in `timeoutMs`, the frames fail. */
  waiting: [{ timeoutMs: number }];
  /** Trouble that the job survives: a tile to be retried, or a refused worker. */
  warning: [message: string];
}

export interface Farm extends EventEmitter<FarmEvents> {
  /** `HOST:PORT` and token with which a worker joins; undefined on `sim`. */
  readonly join: { address: string; token: string } | undefined;
  /** Resolves once the local nodes have started. `render` need not wait for it, unless it is being timed. */
  readonly ready: Promise<void>;
  /**
   * Frames may overlap: earlier ones are served first. Workers keep the scene of the last frame, so that the next costs
   * only the blobs that changed. An abort rejects with the signal's reason.
   */
  render(request: FrameRequest, options?: FrameOptions): Promise<RenderedFrame>;
  /** Sends a scene to the nodes, which keep it between frames until it is released. */
  hold(manifest: Manifest): { release(): void };
  /** Makes room: everywhere, lets go of the scene that was being kept for the next frame to share blobs with. */
  dropUnusedScenes(): Promise<void>;
  openDisplay(): FarmDisplay;
  /** Fails the frames in progress, and any later ones. */
  fail(error: FarmError): void;
  statistics(): FarmStatistics;
  /** Tells the workers that the job is over, and ends the local ones. Frames in progress reject with `closed`. */
  close(options?: CloseOptions): Promise<void>;
}

export interface CloseOptions {
  /** The job will be run again, so workers that joined by themselves wait for it, as after a crash. */
  suspended?: boolean;
}

export interface WorkerOptions extends GpuChoice {
  /** The coordinator's `HOST:PORT`. It need not be listening yet. */
  join: string;
  token: string;
  tls?: boolean;
  /** Default `tcp`; it must be the coordinator's. */
  transport?: TransportOptions;
  /** Default: all that the process may use. */
  threads?: number;
  /** The most bytes of a scene to hold. Default: most of what the machine, its cgroup and its Slurm job allow. */
  memory?: number;
  /** Default: the host name. */
  name?: string;
  /** The host at which other workers reach this one. Default: the address from which it reaches the coordinator. */
  advertise?: string;
  cache?: CacheOptions | false;
  /** When the job ends, waits for the next one at the same address, for ever. */
  stay?: boolean;
  /** Otherwise, how long it looks for the coordinator, at first or after losing it. Default 300,000. */
  waitMs?: number;
  /** Makes the worker leave, and `runWorker` resolve. */
  signal?: AbortSignal;
  onEvent?(event: WorkerEvent): void;
}

export type WorkerEvent =
  | { kind: 'searching'; reason: string }
  | { kind: 'joined'; id: number }
  | { kind: 'scene'; blobs: number; fetchedBlobs: number; fetchedBytes: number; pagedBytes?: number }
  | { kind: 'lost'; reason: string }
  | { kind: 'finished'; tiles: number }
  | WorkerRemark;

/** A `notice` is progress, such as that of compiling for a GPU. */
export type WorkerRemark = { kind: 'warning'; message: string } | { kind: 'notice'; message: string };
