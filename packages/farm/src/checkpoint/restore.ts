import { type FileHandle, open } from 'node:fs/promises';
import type { Frame } from '@rayfabric/film';
import { FarmError } from '../errors.js';
import { areaOf } from '../scheduler/rects.js';
import { decodeHead, isIntact, RECORD_HEAD_BYTES, SIGNATURE } from './format.js';

export interface Restored {
  tiles: number;
  /** The length of the part of the file that is worth keeping; 0 if there is none. */
  soundBytes: number;
  /** There was a checkpoint, but of another scene, other settings or another version. */
  stale: boolean;
}

/** Puts a checkpoint's tiles into an empty frame. A record with damaged sums costs only its own tile. */
export async function restore(path: string, header: Buffer, frame: Frame, spp: number): Promise<Restored> {
  const file = await open(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
  });
  if (!file) return { tiles: 0, soundBytes: 0, stale: false };
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(header.length), 0, header.length, 0);
    if (bytesRead === header.length && buffer.equals(header)) return await readRecords(file, header.length, frame, spp);
    // A crash can leave the start of a header, or zeros where it was to be.
    const signed = Math.min(bytesRead, SIGNATURE.length);
    if (buffer.some(Boolean) && SIGNATURE.compare(buffer, 0, signed, 0, signed) !== 0) {
      throw new FarmError('bad-option', `${path} is where the checkpoint goes, but is not one; move it away`);
    }
    return { tiles: 0, soundBytes: 0, stale: bytesRead === header.length };
  } finally {
    await file.close();
  }
}

async function readRecords(file: FileHandle, start: number, frame: Frame, spp: number): Promise<Restored> {
  const restored = { tiles: 0, soundBytes: start, stale: false };
  const head = Buffer.alloc(RECORD_HEAD_BYTES);
  const fill = async (bytes: Uint8Array, at: number): Promise<boolean> =>
    (await file.read(bytes, 0, bytes.length, at)).bytesRead === bytes.length;

  for (let at = start; await fill(head, at); ) {
    const record = decodeHead(head, frame, spp);
    if (!record) break;
    const sums = new Float32Array(areaOf(record.rect) * frame.channels);
    const bytes = new Uint8Array(sums.buffer);
    if (!(await fill(bytes, at + head.length))) break;
    at += head.length + bytes.length;
    if (!isIntact(head, bytes)) continue;
    frame.put(record.rect, sums, record.samples);
    restored.tiles++;
    restored.soundBytes = at;
  }
  return restored;
}
