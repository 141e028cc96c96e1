import { homedir } from 'node:os';
import { join } from 'node:path';

const CACHE_LAYOUT = 'blobs-v1';

/** Where the cache's files lie. `root` defaults to `RAYFABRIC_CACHE`, or else to `rayfabric` in the user's cache folder. */
export function cacheFolder(root?: string): string {
  const { RAYFABRIC_CACHE, XDG_CACHE_HOME } = process.env;
  return join(root || RAYFABRIC_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'rayfabric'), CACHE_LAYOUT);
}
