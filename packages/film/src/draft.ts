// A file is written under another name and then renamed, so that readers never see half of it.
import { createHash, randomUUID } from 'node:crypto';
import { lstat, readdir, rename, rm } from 'node:fs/promises';
import { constants, hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { getSystemErrorMap } from 'node:util';

/** Its host and process, and a UUID. Earlier releases gave the UUID alone. */
const DRAFT_NAME = /^\.rayfabric-(?:([0-9a-f]{8})\.(\d+)\.)?[0-9a-f-]{36}\.tmp$/;
const HOST = createHash('sha256').update(hostname()).digest('hex').slice(0, 8);
/** Whether another host's process lives cannot be asked, so its draft goes when it has been still for this long. */
const ABANDONED_AFTER_MS = 3600 * 1000;

/** In the same folder, since a rename is atomic only within one file system. */
export function draftBeside(path: string): string {
  return join(dirname(path), `.rayfabric-${HOST}.${process.pid}.${randomUUID()}.tmp`);
}

/** Has `write` make a draft, and puts that in the place of `path`. On failure, `path` is as it was. */
export async function replaceFile(path: string, write: (draft: string) => Promise<void>): Promise<void> {
  const draft = draftBeside(path);
  try {
    await write(draft);
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw error;
  }
}

/** Deletes what killed runs left in a folder. It never fails. */
export async function removeAbandonedDrafts(folder: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    const [draft, host, pid] = DRAFT_NAME.exec(name) ?? [];
    if (!draft) continue;
    const path = join(folder, name);
    const stats = await lstat(path).catch(() => undefined);
    const isOld = stats && Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS;
    if (isOld || (host === HOST && !isRunning(Number(pid)))) await rm(path).catch(() => {});
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Whether this error, or its cause, is a full disk or a spent quota. */
export function isDiskFull(error: unknown): boolean {
  const { code, errno, cause } = (error ?? {}) as NodeJS.ErrnoException;
  // Node 20 has no name for EDQUOT in its errors.
  return code === 'ENOSPC' || errno === -constants.errno.EDQUOT || (cause !== undefined && isDiskFull(cause));
}

/** The system's words without the draft's name, which would mean nothing to the user. */
export function describeFileError(error: NodeJS.ErrnoException): string {
  if (error.errno === -constants.errno.EDQUOT) return 'disk quota exceeded';
  return getSystemErrorMap().get(error.errno ?? 0)?.[1] ?? error.message;
}
