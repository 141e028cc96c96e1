import { type FileHandle, rename, rm, statfs } from 'node:fs/promises';
import { dirname } from 'node:path';
import { crc32 } from 'node:zlib';
import { evenRects } from '@rayfabric/farm';
import type { Frame, Rect } from '@rayfabric/film';
import { encodeRecord, recordBytes } from './format.js';
import { claimSlot, isSameFile, isUnchanged, type SeenFile, statIfThere } from './slots.js';

const BATCH_BYTES = 4 * 2 ** 20;
/** A file that has grown to this many times its frame, by passes over the same pixels, is written afresh. */
const MAX_GROWTH = 4;
/** For folders and receipts, and the blocks that files are rounded up to. */
const SPARE_BYTES = 2 ** 15;

/** Rectangles, each once. */
class Rects extends Map<string, Rect> {
  add(rect: Rect): void {
    this.set(`${rect.x},${rect.y},${rect.width},${rect.height}`, rect);
  }
}

interface OwnFile {
  path: string;
  handle: FileHandle;
  /** What lies beyond this is a torn write. */
  soundBytes: number;
}

/**
 * Appends a frame's changed rectangles to a file of this run's own. They are read from the frame only as they are
 * written, so a slow or full disk costs no memory. Calls of the asynchronous methods must not overlap.
 */
export class CheckpointWriter {
  private file: OwnFile | undefined;
  private readonly all = new Rects();
  /** In no file. */
  private unsaved = new Rects();
  /** Only in `superseded`, or in another's file. They are copied if there is room. */
  private uncopied = new Rects();
  /** Files that can go once `file` holds everything. */
  private superseded: SeenFile[];
  private readonly headerCrc: number;

  constructor(
    private readonly output: string,
    private readonly frame: Frame,
    private readonly header: Buffer,
    inherited: { rects: readonly Rect[]; absorbed: readonly SeenFile[] },
    private readonly onWarning: (message: string) => void,
  ) {
    this.headerCrc = crc32(header);
    this.superseded = [...inherited.absorbed];
    for (const rect of inherited.rects) this.all.add(rect);
    this.uncopied = new Rects(this.all);
  }

  get path(): string {
    return this.file?.path ?? `${this.output}.checkpoint`;
  }

  /** The distinct rectangles that hold samples. */
  get rectCount(): number {
    return this.all.size;
  }

  changed(rect: Rect): void {
    this.all.add(rect);
    this.unsaved.add(rect);
  }

  async save(): Promise<void> {
    await this.checkInPlace();
    if (this.unsaved.size + this.uncopied.size === 0) return;
    let room = await this.room();
    const grown = Math.max(this.bytesOf(this.all) / 2, this.frame.sums.byteLength) * MAX_GROWTH;
    if (this.file && this.file.soundBytes > grown && room > grown) await this.retire(this.file);
    try {
      room -= await this.append(this.unsaved, room);
      if (this.bytesOf(this.uncopied) <= room) await this.append(this.uncopied, room);
    } finally {
      await this.file?.handle.datasync();
    }
    if (this.file && this.uncopied.size === 0) await this.replaceSuperseded(this.file);
  }

  /** Deletes every file whose work is in the frame, and resolves with whether there was one. `save` starts anew. */
  async remove(): Promise<boolean> {
    if (this.file) await this.retire(this.file);
    const files = this.superseded.splice(0);
    for (const file of files) if (await isUnchanged(file)) await rm(file.path, { force: true });
    this.forgetFiles();
    return files.length > 0;
  }

  async close(): Promise<void> {
    const { file } = this;
    this.file = undefined;
    // Whatever could fail here has failed in `datasync` already.
    await file?.handle.close().catch(() => {});
  }

  /** Another command, or the user, may have deleted or replaced the file. */
  private async checkInPlace(): Promise<void> {
    const { file } = this;
    const stats = await file?.handle.stat().catch(() => undefined);
    if (!file || (stats && isSameFile(stats, await statIfThere(file.path)))) return;
    await this.close();
    this.forgetFiles();
  }

  private forgetFiles(): void {
    this.unsaved = new Rects(this.all);
    this.uncopied.clear();
  }

  private async retire({ path, handle }: OwnFile): Promise<void> {
    const stats = await handle.stat().catch(() => undefined);
    if (stats) this.superseded.push({ path, stats });
    await this.close();
    this.uncopied = new Rects(this.all);
  }

  /** The first of them gives up its name, so that a render's checkpoint stays where the user last saw it. */
  private async replaceSuperseded(file: OwnFile): Promise<void> {
    for (const old of this.superseded.splice(0).reverse()) {
      if (!(await isUnchanged(old))) continue;
      await rename(file.path, old.path);
      file.path = old.path;
    }
  }

  /** The bytes that may be written, which leave a byte for each channel of each pixel: room for the picture. */
  private async room(): Promise<number> {
    const disk = await statfs(dirname(this.output)).catch(() => undefined);
    // Some network file systems give no figures.
    if (!disk?.blocks) return Number.POSITIVE_INFINITY;
    return disk.bavail * disk.bsize - this.frame.sums.length - SPARE_BYTES;
  }

  private bytesOf(rects: Rects): number {
    let bytes = 0;
    for (const rect of rects.values()) bytes += recordBytes(rect, this.frame.channels);
    return bytes;
  }

  /** Empties `rects` as far as there is room, and throws if that is not far enough. Resolves with the bytes written. */
  private async append(rects: Rects, room: number): Promise<number> {
    let written = 0;
    // Tiles that arrive meanwhile wait for the next save, or a slow disk would never be done.
    for (let left = rects.size; left > 0; ) {
      const batch = this.takeBatch(rects, room - written);
      if (batch.length === 0) throw new Error('the room that is left on the disk is needed for the picture');
      try {
        written += await this.write(batch);
      } catch (error) {
        for (const rect of batch) rects.add(rect);
        throw error;
      }
      left -= batch.length;
    }
    return written;
  }

  private takeBatch(rects: Rects, room: number): Rect[] {
    const batch: Rect[] = [];
    let bytes = 0;
    for (const [key, rect] of rects) {
      bytes += recordBytes(rect, this.frame.channels);
      if (bytes > room) break;
      rects.delete(key);
      batch.push(rect);
      if (bytes > BATCH_BYTES) break;
    }
    return batch;
  }

  private async write(rects: readonly Rect[]): Promise<number> {
    this.file ??= { ...(await claimSlot(this.output, this.superseded, this.onWarning)), soundBytes: 0 };
    const { frame, file } = this;
    const records = rects
      .flatMap((rect) => evenRects(frame, rect))
      .flatMap(({ rect, samples }) => encodeRecord(frame, rect, samples, this.headerCrc));
    const bytes = Buffer.concat(file.soundBytes === 0 ? [this.header, ...records] : records);
    try {
      for (let at = 0; at < bytes.length; ) {
        at += (await file.handle.write(bytes, at, bytes.length - at, file.soundBytes + at)).bytesWritten;
      }
    } catch (error) {
      await file.handle.truncate(file.soundBytes);
      throw error;
    }
    file.soundBytes += bytes.length;
    return bytes.length;
  }
}
