import { malformed } from '../../errors.js';
import type { ByteSource } from '../byte-source.js';
import { NOT_FINITE } from '../statements.js';

export interface ScalarType {
  bytes: number;
  kind: 'signed' | 'unsigned' | 'float';
}

const WINDOW_BYTES = 2 ** 22;
/** No number is written longer. */
const MAX_WORD_BYTES = 1024;
const SPACE = 0x20;

/** Reads the numbers of a PLY file's body in turn, through a window on it. */
export class PlyBody {
  private window: Buffer = Buffer.alloc(0);
  private view: DataView = new DataView(new ArrayBuffer(0));
  private windowStart = 0;
  /** In the window. */
  private at = 0;
  private size = 0;
  private readonly isLittleEndian: boolean;
  readonly isText: boolean;

  constructor(
    private readonly path: string,
    private readonly source: ByteSource,
    format: string,
    start: number,
  ) {
    this.isText = format === 'ascii';
    this.isLittleEndian = format.includes('little');
    this.seek(start);
  }

  /** In the file. */
  get offset(): number {
    return this.windowStart + this.at;
  }

  seek(offset: number): void {
    this.windowStart = Math.min(offset, this.source.size);
    this.size = Math.min(WINDOW_BYTES, this.source.size - this.windowStart);
    this.window = this.source.read(this.windowStart, this.size);
    this.view = new DataView(this.window.buffer, this.window.byteOffset, this.size);
    this.at = 0;
  }

  next({ bytes, kind }: ScalarType): number {
    if (this.isText) return this.nextWord();
    if (this.at + bytes > this.size) this.moveOn(bytes);
    const { view, at, isLittleEndian } = this;
    this.at += bytes;
    if (kind === 'float')
      return bytes === 4 ? view.getFloat32(at, isLittleEndian) : view.getFloat64(at, isLittleEndian);
    if (bytes === 1) return kind === 'signed' ? view.getInt8(at) : view.getUint8(at);
    if (bytes === 2) return kind === 'signed' ? view.getInt16(at, isLittleEndian) : view.getUint16(at, isLittleEndian);
    return kind === 'signed' ? view.getInt32(at, isLittleEndian) : view.getUint32(at, isLittleEndian);
  }

  /** Passes over padding and line ends, and says whether anything follows them. */
  hasMore(): boolean {
    for (; ; this.seek(this.offset)) {
      while (this.at < this.size && this.window[this.at] <= SPACE) this.at++;
      if (this.at < this.size || this.offset === this.source.size) return this.at < this.size;
    }
  }

  private moveOn(neededBytes: number): void {
    this.seek(this.offset);
    if (neededBytes > this.size) throw malformed(this.path, 'the file is truncated');
  }

  private nextWord(): number {
    if (!this.hasMore()) throw malformed(this.path, 'the file is truncated');
    if (this.at + MAX_WORD_BYTES > this.size && this.windowStart + this.size < this.source.size) this.seek(this.offset);
    const start = this.at;
    while (this.window[this.at] > SPACE) this.at++;
    const word = this.window.toString('latin1', start, this.at);
    const value = Number(word);
    if (!Number.isNaN(value) || NOT_FINITE.test(word)) return value;
    const hint = word.includes(',') ? ' with a decimal point' : '';
    throw malformed(this.path, `"${word.slice(0, 40)}" is not a number${hint}`);
  }
}
