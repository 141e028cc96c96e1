import { copyBytes } from '../../copy-bytes.js';
import type { Segment } from '../../verbs/memory.js';
import type { Rows } from '../../verbs/work.js';
import type { SoftwareDomain } from './domain.js';
import { SoftwareRegion } from './region.js';

/** A scatter/gather list seen as one run of bytes. Copies to or from memory that has no contents do nothing. */
export class Span {
  readonly length: number = 0;
  private readonly segments: readonly Segment[];

  /** Keeps a copy of the list. */
  constructor(segments: readonly Segment[]) {
    this.segments = segments.map(({ region, offset, length }) => ({ region, offset, length }));
    for (const segment of segments) this.length += segment.length;
  }

  /** The check of local keys. */
  isUsable(domain: SoftwareDomain, writing: boolean): boolean {
    for (const { region } of this.segments) {
      if (!(region instanceof SoftwareRegion) || region.domain !== domain || !region.isIntact) return false;
      if (writing && !region.access.localWrite) return false;
    }
    return true;
  }

  /** The longest contiguous piece that starts at `offset` and has at most `maxLength` bytes. Empty without contents. */
  view(offset: number, maxLength: number): Uint8Array {
    let skip = offset;
    for (const segment of this.segments) {
      if (skip < segment.length) {
        const start = segment.offset + skip;
        return segment.region.bytes.subarray(start, start + Math.min(maxLength, segment.length - skip));
      }
      skip -= segment.length;
    }
    throw new RangeError(`offset ${offset} is outside a span of ${this.length} bytes`);
  }

  /** Scatters `bytes` from `offset` on. */
  write(offset: number, bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length; ) {
      const piece = this.view(offset + done, bytes.length - done);
      if (piece.length === 0) return;
      copyBytes(piece.length === bytes.length ? bytes : bytes.subarray(done, done + piece.length), piece, 0);
      done += piece.length;
    }
  }

  /** Copies a range to the same offsets in another span. */
  copyTo(target: Span, offset: number, length: number): void {
    for (let done = 0; done < length; ) {
      const piece = this.view(offset + done, length - done);
      if (piece.length === 0) return;
      target.write(offset + done, piece);
      done += piece.length;
    }
  }
}

/** Where a strided Write lands. `extent` runs from the start of its first row to the end of its last. */
export class RowSpan extends Span {
  constructor(
    private readonly extent: Segment,
    private readonly rows: Rows,
  ) {
    super([extent]);
  }

  override write(offset: number, bytes: Uint8Array): void {
    const { rowBytes, stride } = this.rows;
    const target = this.extent.region.bytes;
    const { buffer, byteOffset } = bytes;
    let column = offset % rowBytes;
    let rowStart = this.extent.offset + ((offset - column) / rowBytes) * stride;
    for (let done = 0; done < bytes.length; rowStart += stride, column = 0) {
      const length = Math.min(rowBytes - column, bytes.length - done);
      copyBytes(new Uint8Array(buffer, byteOffset + done, length), target, rowStart + column);
      done += length;
    }
  }
}
