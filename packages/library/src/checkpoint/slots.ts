// An output has a few fixed names for checkpoints. A run writes only to a file that it created, so it needs no lock: a
// second command cannot mix its tiles in, and a dead one blocks nobody.
import type { Stats } from 'node:fs';
import { type FileHandle, open, rm, stat } from 'node:fs/promises';
import { type Header, readHeader, readRecords } from './format.js';

/** One for the run in progress, and the rest for work that has been set aside. */
const MAX_SLOTS = 9;
export const CHECKPOINT_NAME = /\.checkpoint(\.\d)?$/;

/** A file as it was when it was looked at. */
export interface SeenFile {
  path: string;
  stats: Stats;
}

export interface StoredFile extends SeenFile {
  header: Header;
  /** Open if the file could be read. The receiver closes it. */
  handle?: FileHandle;
}

export function slotsOf(output: string): string[] {
  return Array.from({ length: MAX_SLOTS }, (_, slot) => `${output}.checkpoint${slot ? `.${slot}` : ''}`);
}

export const statIfThere = (path: string): Promise<Stats | undefined> => stat(path).catch(() => undefined);

export const isSameFile = (a: Stats, b?: Stats): boolean => a.dev === b?.dev && a.ino === b.ino;

/** False if somebody has written to the file since, in which case it is theirs. */
export async function isUnchanged({ path, stats }: SeenFile): Promise<boolean> {
  const now = await statIfThere(path);
  return isSameFile(stats, now) && stats.size === now?.size && stats.mtimeMs === now.mtimeMs;
}

/** Undefined if there is no such file. */
export async function openStored(path: string): Promise<StoredFile | undefined> {
  const stats = await statIfThere(path);
  if (!stats) return undefined;
  if (!stats.isFile()) return { path, stats, header: { kind: 'foreign' } };
  let handle: FileHandle | undefined;
  try {
    handle = await open(path);
    return { path, handle, stats: await handle.stat(), header: await readHeader(handle) };
  } catch (error) {
    await handle?.close();
    return (error as NodeJS.ErrnoException).code === 'ENOENT'
      ? undefined
      : { path, stats, header: { kind: 'unknown' } };
  }
}

/** Creates a file in the first free slot. If there is none, the least work goes, `needed` last of all. */
export async function claimSlot(
  output: string,
  needed: readonly SeenFile[],
  onWarning: (message: string) => void,
): Promise<{ path: string; handle: FileHandle }> {
  const slots = slotsOf(output);
  for (const path of slots) {
    const handle = await open(path, 'wx').catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'EEXIST') throw error;
    });
    if (handle) return { path, handle };
  }
  const others = slots.filter((path) => !needed.some((file) => file.path === path));
  const path = (await leastWork(others)) ?? (await leastWork(slots));
  if (!path) throw new Error('other files have all of its names');
  await rm(path, { force: true });
  onWarning(`${output} has ${MAX_SLOTS} checkpoints already, so ${path}, with the least work, is deleted`);
  return { path, handle: await open(path, 'wx') };
}

async function leastWork(paths: readonly string[]): Promise<string | undefined> {
  const works = await Promise.all(paths.map(samplesIn));
  const least = Math.min(...works.filter((work) => work !== undefined));
  return paths[works.indexOf(least)];
}

/** Pixels × samples. Infinite for a version whose work cannot be counted, and undefined for somebody else's file. */
async function samplesIn(path: string): Promise<number | undefined> {
  const file = await openStored(path);
  try {
    if (!file?.handle || file.header.kind === 'foreign') return undefined;
    if (file.header.kind !== 'current') return file.header.kind === 'empty' ? 0 : Number.POSITIVE_INFINITY;
    const tiles = new Map<string, number>();
    for await (const { rect, samples } of readRecords(file.handle, file.header)) {
      tiles.set(`${rect.x},${rect.y}`, rect.width * rect.height * samples);
    }
    return [...tiles.values()].reduce((sum, samples) => sum + samples, 0);
  } finally {
    await file?.handle?.close();
  }
}
