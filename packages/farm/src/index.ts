export type {
  CloseOptions,
  DisplayFrame,
  DisplayRequest,
  Farm,
  FarmDisplay,
  FarmEvents,
  FarmOptions,
  FarmStatistics,
  NodeInfo,
  NodeStatistics,
  WorkerEvent,
  WorkerOptions,
} from './api.js';
export { DEFAULT_WAIT_MS } from './api.js';
export { checkLocalNodes, checkTiling } from './checks.js';
export { FarmError } from './errors.js';
export { startFarm } from './farm.js';
export { placeOnMachines } from './local/placement.js';
export type {
  Activity,
  NodeTimeline,
  Replay,
  ReplayOptions,
  Workload,
} from './replay/api.js';
export { ACTIVITIES } from './replay/api.js';
export { replayFarm } from './replay/replay.js';
export { type FrameSpan, runFrames } from './replay/steady-state.js';
export { evenRects } from './scheduler/rects.js';
export { runWorker } from './worker/run-worker.js';
