export type {
  CacheOptions,
  Farm,
  FarmEvents,
  FarmOptions,
  FarmStatistics,
  FrameRequest,
  NodeInfo,
  NodeStatistics,
  RenderedFrame,
  Tiling,
  WorkerEvent,
  WorkerOptions,
} from './api.js';
export { DEFAULT_WAIT_MS } from './api.js';
export { FarmError, type FarmErrorCode } from './errors.js';
export { startFarm } from './farm.js';
export type {
  Activity,
  CoordinatorCost,
  NodeTimeline,
  Replay,
  ReplayNode,
  ReplayOptions,
  Workload,
} from './replay/api.js';
export { ACTIVITIES } from './replay/api.js';
export { replayFarm } from './replay/replay.js';
export { runWorker } from './worker/run-worker.js';
