import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { TracerError } from '../errors.js';

const CACHE_LAYOUT = 'blobs-v1';

/** Where the cache's files lie. `root` defaults to `RAYFABRIC_CACHE`, or else to `rayfabric` in the user's cache folder. */
export function cacheFolder(root?: string): string {
  const { RAYFABRIC_CACHE, XDG_CACHE_HOME } = process.env;
  return join(root || RAYFABRIC_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'rayfabric'), CACHE_LAYOUT);
}

/** One level at a time: Node's recursive mkdir never returns where a folder cannot be made under one that exists, as in /proc. */
export function makeFolder(path: string): void {
  if (existsSync(path)) return;
  if (dirname(path) !== path) makeFolder(dirname(path));
  try {
    mkdirSync(path, { mode: 0o700 });
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === 'EEXIST') return;
    throw new TracerError('bad-settings', `the cache's folder ${path} cannot be made (${code}); --cache moves it`, {
      cause,
    });
  }
}
