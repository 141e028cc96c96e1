import type { Streaming } from '@rayfabric/scene';
import { machineMemory } from '../memory/allowance.js';
import type { BlobFiles } from '../paging/blob-files.js';
import { BVH_BYTES_PER_TRIANGLE } from './estimate.js';

/** Lets a scene's reader keep its pieces among the blobs that will be made of them. */
export function streamingInto(files: BlobFiles, sizes: Streaming['sizes']): Streaming {
  return {
    sizes,
    machineBytes: machineMemory(),
    pathOf: (key) => files.entryPath(key, 'pieces'),
    makeRoom: (bytes, triangles) =>
      files.usage.makeRoom({ bytes, files: 1 }, bytes + triangles * BVH_BYTES_PER_TRIANGLE),
  };
}
