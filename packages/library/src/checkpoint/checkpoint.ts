import { checkWritable, describeFileError, type Frame, isDiskFull, type Rect } from '@rayfabric/film';
import { encodeHeader } from './format.js';
import { type Restored, type RestoreOptions, restore } from './restore.js';
import { CheckpointWriter } from './writer.js';

const SAVE_EVERY_MS = 1000;

export interface CheckpointOptions extends RestoreOptions {
  /** Leaves the finished frame's checkpoint, so that a later render can add samples. */
  keep?: boolean;
}

export interface Checkpoint {
  readonly resumedTiles: number;
  /** Some samples came from another kernel or layout. */
  readonly mixed: boolean;
  /** The frame's pixels in `rect` have more samples. */
  changed(rect: Rect): void;
  /** Runs `write`, which saves the picture. If the disk is full, the checkpoint gives up its room and it runs again. */
  saveOutput<T>(write: () => Promise<T>): Promise<T>;
}

/**
 * Fills an empty frame with the work that is stored for `output`, and saves its changes every second while `render`
 * runs. If `render` succeeds the checkpoint is deleted, and if not it is brought up to date. Until then, the frame must
 * hold nothing but sums of samples. A frame that takes under a second writes no file.
 */
export async function withCheckpoint<T>(
  frame: Frame,
  options: CheckpointOptions,
  render: (checkpoint: Checkpoint) => Promise<T>,
): Promise<T> {
  const restored = await restore(frame, options);
  // The first check of the output let a full disk pass, in the hope that its checkpoints could make room.
  if (restored.hasOthers && restored.absorbed.length === 0) await checkWritable(options.output);
  const checkpoint = new OpenCheckpoint(frame, options, restored);
  let isNeeded = true;
  try {
    const result = await render(checkpoint);
    isNeeded = Boolean(options.keep);
    return result;
  } finally {
    await checkpoint.close(isNeeded);
  }
}

class OpenCheckpoint implements Checkpoint {
  readonly resumedTiles: number;
  readonly mixed: boolean;
  private readonly writer: CheckpointWriter;
  private readonly timer = setInterval(() => this.saveIfIdle(), SAVE_EVERY_MS).unref();
  private saving: Promise<void> | undefined;
  private isPaused = false;
  private isFailing = false;

  constructor(
    frame: Frame,
    private readonly options: CheckpointOptions,
    restored: Restored,
  ) {
    this.mixed = restored.mixed;
    const header = encodeHeader({ ...options.provenance, mixed: this.mixed }, frame.channels);
    this.writer = new CheckpointWriter(options.output, frame, header, restored, options.onWarning);
    this.resumedTiles = this.writer.rectCount;
  }

  changed(rect: Rect): void {
    this.writer.changed(rect);
  }

  async saveOutput<T>(write: () => Promise<T>): Promise<T> {
    try {
      return await write();
    } catch (error) {
      if (!isDiskFull(error)) throw error;
      this.isPaused = true;
      await this.saving;
      if (!(await this.writer.remove())) throw error;
      return await write();
    }
  }

  async close(isNeeded: boolean): Promise<void> {
    clearInterval(this.timer);
    await this.saving;
    // An earlier warning was of a delay, and this one is of a loss.
    this.isFailing = false;
    if (isNeeded) await this.save('some finished work is not kept');
    else await this.remove();
    await this.writer.close();
  }

  private async remove(): Promise<void> {
    const { path } = this.writer;
    await this.writer.remove().catch((error: Error) => {
      this.options.onWarning(`cannot delete the checkpoint ${path} (${describeFileError(error)})`);
    });
  }

  private saveIfIdle(): void {
    if (this.isPaused) return;
    this.saving ??= this.save('still rendering').finally(() => {
      this.saving = undefined;
    });
  }

  private async save(consequence: string): Promise<void> {
    try {
      await this.writer.save();
      this.isFailing = false;
    } catch (error) {
      const message = `cannot write the checkpoint ${this.writer.path} (${describeFileError(error as Error)}); ${consequence}`;
      if (!this.isFailing) this.options.onWarning(message);
      this.isFailing = true;
    }
  }
}
