import { randomUUID } from 'node:crypto';
import { accessSync, constants, existsSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { BlobFiles, cacheFolder } from '@rayfabric/tracer/cache';
import type { CheckedOptions } from '../check-options.js';

/** Where a scene that is too large for memory is packed. Nothing is written until there is such a scene. */
export interface SceneCache {
  files: BlobFiles;
  close(): void;
}

/** If there is to be no cache, or it cannot be written, a temporary folder stands in for it until `close`. */
export function openSceneCache({
  cache,
  cacheSize,
  onWarning,
}: Pick<CheckedOptions, 'cache' | 'cacheSize' | 'onWarning'>): SceneCache {
  const folder = resolve(cacheFolder(cache));
  if (cacheSize !== 0 && isWritable(folder)) return { files: new BlobFiles(folder, cacheSize), close() {} };

  const root = join(tmpdir(), `rayfabric-${randomUUID()}`);
  const remove = (): void => rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  process.once('exit', remove);
  const close = (): void => {
    if (cacheSize !== 0 && existsSync(root)) {
      onWarning(`${folder} cannot be written, so the scene's packing is not kept; --cache moves the cache`);
    }
    process.off('exit', remove);
    remove();
  };
  return { files: new BlobFiles(cacheFolder(root)), close };
}

/** Or can be made. */
function isWritable(folder: string): boolean {
  if (!existsSync(folder)) return dirname(folder) !== folder && isWritable(dirname(folder));
  try {
    accessSync(folder, constants.W_OK);
    return statSync(folder).isDirectory();
  } catch {
    return false;
  }
}
