import { createHash } from 'node:crypto';
import { type BigIntStats, closeSync, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { messageOf, SceneError } from '../errors.js';

/** A Buffer is a name that is not UTF-8. */
export type FilePath = string | Buffer;

/** A file, or bytes that stand for one, to be read a range at a time. */
export interface ByteSource {
  readonly size: number;
  /** The range must lie within `size`. */
  read(offset: number, length: number): Buffer;
  /** Differs if the content does. Await it before reading what is to be kept under it. */
  identity(): Promise<string>;
}

/** Node reads less than 2 GiB at a time. */
const MAX_READ_BYTES = 2 ** 30;
/** Two writes this close together may leave a file with the same times: on most file systems, and on the coarsest. */
const CLOCK_TICK_MS = { fine: 20, wholeSeconds: 2000 };

export function sourceOfBytes(bytes: Buffer): ByteSource {
  return {
    size: bytes.length,
    read: (offset, length) => bytes.subarray(offset, offset + length),
    identity: async () => createHash('sha256').update(bytes).digest('hex'),
  };
}

/** Every read checks that the file is as it was, so no scene is made of two versions of it. */
export function sourceOfFile(path: FilePath): ByteSource {
  const stats = reportingErrors(path, () => statSync(path, { bigint: true }));
  const read = (offset: number, length: number): Buffer => {
    const descriptor = openSync(path, 'r');
    try {
      const bytes = readRange(descriptor, offset, length);
      if (bytes.length === length && stampOf(fstatSync(descriptor, { bigint: true })) === stampOf(stats)) return bytes;
      throw new SceneError('unreadable-file', `${path} changed while it was being read. Try again.`);
    } finally {
      closeSync(descriptor);
    }
  };
  return {
    size: Number(stats.size),
    read: (offset, length) => reportingErrors(path, () => read(offset, length)),
    async identity(): Promise<string> {
      const tickMs = stats.ctimeNs % 1_000_000_000n === 0n ? CLOCK_TICK_MS.wholeSeconds : CLOCK_TICK_MS.fine;
      if (Math.abs(Date.now() - Number(stats.ctimeMs)) < tickMs) await setTimeout(tickMs);
      return stampOf(stats);
    },
  };
}

/** A program can set a file's time of modification back, but not its time of change. */
const stampOf = ({ dev, ino, size, mtimeNs, ctimeNs }: BigIntStats): string =>
  [dev, ino, size, mtimeNs, ctimeNs].join();

/** In memory of its own, and so aligned for any typed array. It is shorter than `length` if the file is. */
export function readRange(descriptor: number, offset: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafeSlow(length);
  for (let at = 0; at < length; ) {
    const count = readSync(descriptor, bytes, at, Math.min(MAX_READ_BYTES, length - at), offset + at);
    if (count === 0) return bytes.subarray(0, at);
    at += count;
  }
  return bytes;
}

export function reportingErrors<T>(path: FilePath, access: () => T): T {
  try {
    return access();
  } catch (error) {
    if (error instanceof SceneError) throw error;
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    const problem = missing ? 'no such file. Check the path' : `cannot be read (${messageOf(error)})`;
    throw new SceneError('unreadable-file', `${path}: ${problem}.`, { cause: error });
  }
}
