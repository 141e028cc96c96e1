import type { FileHandle } from 'node:fs/promises';
import type { Frame, Rect } from '@rayfabric/film';
import { type Aov, firstChannel } from '@rayfabric/film/aovs';
import { OptionError } from '../errors.js';
import { type Comparison, canContinue, compare, type Provenance } from '../provenance/provenance.js';
import { type Layout, readRecords, type TileRecord } from './format.js';
import { isSameFile, openStored, type SeenFile, type StoredFile, slotsOf } from './slots.js';

export interface RestoreOptions {
  output: string;
  provenance: Provenance;
  /** A file to continue even if it cannot be verified; or true for any of the output's own. */
  resume?: string | true;
  signal?: AbortSignal;
  onWarning(message: string): void;
}

export interface Restored {
  /** The rectangles that came from checkpoints. */
  rects: Rect[];
  /** The output's checkpoints whose work is all in the frame. They can go once that is safe elsewhere. */
  absorbed: SeenFile[];
  /** The output has checkpoints of other work too. */
  hasOthers: boolean;
  /** Some samples are not the ones that this build would take. */
  mixed: boolean;
}

const VERSION_1: Comparison = {
  differences: [],
  doubt: 'made by an earlier version of rayfabric, so that its scene and size cannot be verified',
  sameBits: false,
};

/** Fills an empty frame from every checkpoint of the same picture, and says why any other is passed over. */
export async function restore(frame: Frame, options: RestoreOptions): Promise<Restored> {
  const { output, resume } = options;
  const slots = slotsOf(output);
  const paths = typeof resume === 'string' ? [...slots, resume] : slots;
  const opened = await Promise.all(paths.map(openStored));
  try {
    if (opened[0]?.header.kind === 'foreign') {
      throw new OptionError(`${slots[0]} is where the checkpoint goes, but is not one; move it away`);
    }
    const named = opened[slots.length];
    if (typeof resume === 'string' && !named) throw new OptionError(`--resume ${resume}: there is no such file`);
    const own = opened.slice(0, slots.length).filter((file) => file !== undefined);
    const restorer = new Restorer(frame, options);
    for (const file of own) {
      const isAbsorbed = await restorer.read(file, isSameFile(file.stats, named?.stats));
      if (isAbsorbed) restorer.restored.absorbed.push({ path: file.path, stats: file.stats });
      else restorer.restored.hasOthers = true;
    }
    if (named && !own.some(({ stats }) => isSameFile(stats, named.stats))) await restorer.read(named, true);
    return restorer.restored;
  } finally {
    await Promise.all(opened.map((file) => file?.handle?.close()));
  }
}

class Restorer {
  readonly restored: Restored = { rects: [], absorbed: [], hasOthers: false, mixed: false };

  constructor(
    private readonly frame: Frame,
    private readonly options: RestoreOptions,
  ) {}

  /** Resolves with whether all of the file's work is now in the frame. `isNamed` is for the file of `--resume`. */
  async read({ path, header, handle }: StoredFile, isNamed: boolean): Promise<boolean> {
    const { provenance, resume, onWarning } = this.options;
    const passOver = (reason: string, remedy = ''): false => {
      if (isNamed) throw new OptionError(`cannot resume from ${path}: it ${reason}`);
      onWarning(`${path} ${reason}. It is kept, and this render does without it${remedy}`);
      return false;
    };
    if (header.kind === 'empty') return !isNamed || passOver('holds no tiles');
    if (header.kind === 'foreign') return isNamed && passOver('is not a checkpoint');
    if (header.kind === 'unknown' || !handle) return passOver('is unreadable, or of a later version of rayfabric');

    const isCurrent = header.kind === 'current';
    const { differences, doubt, sameBits } = isCurrent ? compare(header.provenance, provenance) : VERSION_1;
    if (differences.length > 0) {
      return passOver(`is of other work (${differences.join('; ')})`, '; the command that made it still continues it');
    }
    if (doubt && !isNamed && resume !== true) {
      return passOver(`was ${doubt}`, `; to continue it instead, run again with --resume ${path}`);
    }
    const layout = { ...header, channels: this.frame.channels };
    if (doubt && !(await this.fits(handle, layout))) return passOver('holds tiles that do not fit this frame');

    const { taken, mostSamples } = await this.take(handle, layout, !isCurrent);
    if (taken > 0 && !sameBits) {
      this.restored.mixed = true;
      const origin = doubt ?? 'made in part by another version of rayfabric';
      onWarning(`${path} was ${origin}. It is continued, and the picture's bits will differ from a fresh render's`);
    }
    const spp = isCurrent ? Math.max(header.provenance.spp, mostSamples) : mostSamples;
    if (spp <= provenance.spp) return true;
    // Even if no tile has that many yet: this may be a preview of a job that is still running.
    onWarning(
      `${path} is of more samples (spp ${spp}, not ${provenance.spp}). It is kept for the command that made it`,
    );
    return false;
  }

  /** With the wrong channels no record is intact. With the wrong size or samples, some may give it away. */
  private async fits(file: FileHandle, layout: Layout): Promise<boolean> {
    let found = false;
    for await (const record of readRecords(file, layout)) {
      this.options.signal?.throwIfAborted();
      if (!this.isUsable(record)) return false;
      found = true;
    }
    return found;
  }

  private async take(
    file: FileHandle,
    layout: Layout,
    isVersion1: boolean,
  ): Promise<{ taken: number; mostSamples: number }> {
    const { rects } = this.restored;
    const before = rects.length;
    let mostSamples = 0;
    for await (const record of readRecords(file, layout)) {
      this.options.signal?.throwIfAborted();
      mostSamples = Math.max(mostSamples, record.samples);
      if (isVersion1)
        averageDepths(record, layout.channels, this.options.provenance.sampling.aovs as Aov[] | undefined);
      if (this.isUsable(record) && putWhereAhead(this.frame, record)) rects.push(record.rect);
    }
    return { taken: rects.length - before, mostSamples };
  }

  private isUsable({ rect, samples }: TileRecord): boolean {
    const { x, y, width, height } = this.frame;
    const isInside =
      rect.x >= x && rect.y >= y && rect.x + rect.width <= x + width && rect.y + rect.height <= y + height;
    return isInside && canContinue(samples, this.options.provenance);
  }
}

/** Version 1 holds the sum of a pixel's depths, where there is now one depth. */
function averageDepths({ sums, samples }: TileRecord, channels: number, aovs: Aov[] = []): void {
  if (aovs.includes('depth'))
    for (let at = firstChannel('depth', aovs); at < sums.length; at += channels) sums[at] /= samples;
}

/** Replaces the pixels that hold fewer samples than the record's. Returns whether there were any. */
function putWhereAhead(frame: Frame, { rect, samples, sums }: TileRecord): boolean {
  let isAhead = false;
  for (let row = 0; row < rect.height; row++) {
    const firstPixel = (rect.y - frame.y + row) * frame.width + rect.x - frame.x;
    for (let start = 0, end = 0; start < rect.width; start = ++end) {
      while (end < rect.width && frame.samples[firstPixel + end] < samples) end++;
      if (end === start) continue;
      const [from, to] = [start, end].map((column) => (row * rect.width + column) * frame.channels);
      frame.put(
        { x: rect.x + start, y: rect.y + row, width: end - start, height: 1 },
        sums.subarray(from, to),
        samples,
      );
      isAhead = true;
    }
  }
  return isAhead;
}
