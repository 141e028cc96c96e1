export { AOVS, type Aov, channelCount } from '@rayfabric/film/aovs';
export type { Blobs, HeldBlob, PackedScene, Reservation, Tracer, TracerOptions } from './api.js';
export { checkSettings } from './check.js';
export { TracerError, type TracerErrorCode } from './errors.js';
export { kernelIdentity } from './identity.js';
export { type BlobInfo, type Manifest, SCENE_FORMAT_VERSION } from './manifest.js';
export { estimateMemory } from './pack/estimate.js';
export { endsSampleBlock, type SampleRange, sampleBlockEnd, sampleBlocks } from './sample-blocks.js';
export {
  ADAPTIVE_PATCH,
  FILTERS,
  type Filter,
  type Rect,
  type RenderSettings,
  type Tile,
  WORK_PER_SECOND,
  type Work,
} from './settings.js';
export { createTracer } from './tracer.js';
export { workItemCount } from './work-items.js';
