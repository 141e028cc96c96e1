export { AOVS, type Aov, channelCount } from '@rayfabric/film/aovs';
export type {
  Accumulator,
  Blobs,
  HeldBlob,
  PackedScene,
  PackerLink,
  Reservation,
  Tracer,
  TracerOptions,
} from './api.js';
export { checkSettings } from './check.js';
export { TracerError, type TracerErrorCode } from './errors.js';
export type { CheckedGpu, DeviceInfo, Gpu, GpuOptions } from './gpu/api.js';
export { chooseDevices, type DeviceShare, listDevices } from './gpu/choose.js';
export { programFolder } from './gpu/device.js';
export { openGpu } from './gpu/probe.js';
export {
  GUIDING_MODES,
  type GuidingMode,
  type TrainingOptions,
  trainGuide,
  unguidedSamples,
} from './guide/training.js';
export { kernelIdentity } from './identity.js';
export type { Effort } from './jobs/board.js';
export type { BlobInfo, Manifest } from './manifest.js';
export { defaultMemory, residentBytes } from './memory/allowance.js';
export { estimateMemory } from './pack/estimate.js';
export { NO_PAGING, type PageRun, type PageSource, type PagingCounters } from './paging/api.js';
export { BlobFiles } from './paging/blob-files.js';
export { asMemoryFlag, isTooLarge, spareBytes } from './paging/budget.js';
export { RUN_BYTES } from './paging/shared.js';
export {
  ADAPTIVE_PATCH,
  FILTERS,
  type Filter,
  type Rect,
  type RenderSettings,
  type SampleRange,
  type Tile,
  WORK_PER_SECOND,
  type Work,
} from './settings.js';
export { pixelsIn, runsOf, type Stripes } from './stripes.js';
export { createTracer } from './tracer.js';
export { workItemCount } from './work-items.js';
