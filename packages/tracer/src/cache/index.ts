// `@rayfabric/tracer/cache`: the cache folder, which workers and the packer share.
export { BlobFiles } from '../paging/blob-files.js';
export { cacheFolder, makeFolder } from './folder.js';
export { allocatedBytes, CacheUsage } from './usage.js';
