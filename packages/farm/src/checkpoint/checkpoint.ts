import { constants, type FileHandle, open } from 'node:fs/promises';
import type { Frame, Rect } from '@rayfabric/film';
import type { FrameRequest } from '../api.js';
import { FarmError, reasonOf } from '../errors.js';
import { evenRects } from '../scheduler/rects.js';
import { encodeRecord, headerFor } from './format.js';
import { restore } from './restore.js';

const SAVE_EVERY_MS = 1000;
const BATCH_BYTES = 4 * 2 ** 20;

/**
 * Appends a frame's changed rectangles to a file. They are read from the frame only as they are written, so a slow or
 * full disk costs no memory, and the render goes on.
 */
export class Checkpoint {
  resumedTiles = 0;
  private readonly path: string;
  private readonly frame: Frame;
  private readonly header: Buffer;
  private readonly warn: (message: string) => void;
  private readonly timer = setInterval(() => void this.save(), SAVE_EVERY_MS).unref();
  /** A set, so that passes over one rectangle between two saves are written once. */
  private readonly unsaved = new Set<Rect>();
  private soundBytes = 0;
  private saving: Promise<void> | undefined;
  private failing = false;

  private constructor(path: string, frame: Frame, header: Buffer, warn: (message: string) => void) {
    this.path = path;
    this.frame = frame;
    this.header = header;
    this.warn = warn;
  }

  /** Fills the frame with whatever the file holds for the same request. */
  static async open(path: string, request: FrameRequest, frame: Frame, warn: Checkpoint['warn']): Promise<Checkpoint> {
    const header = headerFor(request, frame);
    const { tiles, soundBytes, stale } = await restore(path, header, frame, request.settings.spp).catch((cause) => {
      if (cause instanceof FarmError) throw cause;
      throw new FarmError('bad-option', `cannot read the checkpoint ${path}: ${reasonOf(cause)}`, { cause });
    });
    if (stale) warn(`${path} is of another scene, other settings or another version, so this render starts afresh`);
    const checkpoint = new Checkpoint(path, frame, header, warn);
    checkpoint.resumedTiles = tiles;
    checkpoint.soundBytes = soundBytes;
    return checkpoint;
  }

  changed(rect: Rect): void {
    this.unsaved.add(rect);
  }

  /** Saves what is left, unless the frame was completed too soon for there to be a file. */
  async close(complete: boolean): Promise<void> {
    clearInterval(this.timer);
    await this.saving;
    if (!complete || this.soundBytes > 0) await this.save();
  }

  private async save(): Promise<void> {
    if (this.saving || this.unsaved.size === 0) return;
    this.saving = this.append().then(
      () => {
        this.failing = false;
      },
      (error) => {
        if (!this.failing) this.warn(`cannot write the checkpoint ${this.path} (${reasonOf(error)}); still rendering`);
        this.failing = true;
      },
    );
    await this.saving;
    this.saving = undefined;
  }

  private async append(): Promise<void> {
    const file = await open(this.path, constants.O_WRONLY | constants.O_CREAT | constants.O_APPEND);
    try {
      // Whatever lies beyond the sound part is a torn write, or somebody else's frame.
      await file.truncate(this.soundBytes);
      for (let left = this.unsaved.size; left > 0; ) left -= await this.appendBatch(file);
      await file.datasync();
    } finally {
      await file.close();
    }
  }

  /** Returns how many rectangles it wrote. */
  private async appendBatch(file: FileHandle): Promise<number> {
    const parts: Uint8Array[] = this.soundBytes === 0 ? [this.header] : [];
    const rects: Rect[] = [];
    let bytes = 0;
    for (const rect of this.unsaved) {
      if (bytes > BATCH_BYTES) break;
      this.unsaved.delete(rect);
      rects.push(rect);
      for (const part of evenRects(this.frame, rect).flatMap((even) => encodeRecord(this.frame, even))) {
        parts.push(part);
        bytes += part.length;
      }
    }
    const batch = Buffer.concat(parts);
    try {
      await file.appendFile(batch);
    } catch (error) {
      for (const rect of rects) this.unsaved.add(rect);
      throw error;
    }
    this.soundBytes += batch.length;
    return rects.length;
  }
}
