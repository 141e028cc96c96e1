/** Writes the fields of the kernel's records one after another, aligned as AssemblyScript aligns them. */
export class RecordWriter {
  private readonly values: Float32Array;
  private readonly words: Uint32Array;
  private word = 0;

  constructor(bytes: Uint8Array) {
    this.values = new Float32Array(bytes.buffer, bytes.byteOffset, bytes.byteLength / 4);
    this.words = new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.byteLength / 4);
  }

  seek(byteOffset: number): this {
    this.word = byteOffset / 4;
    return this;
  }

  f32(value: number): this {
    this.values[this.word++] = value;
    return this;
  }

  /** Also writes a `bool`, if no other follows it. */
  u32(value: number | boolean): this {
    this.words[this.word++] = Number(value);
    return this;
  }

  v128(x: number, y: number, z: number, w = 0): this {
    this.word = (this.word + 3) & ~3;
    return this.f32(x).f32(y).f32(z).f32(w);
  }

  vector(xyz: readonly [number, number, number]): this {
    return this.v128(xyz[0], xyz[1], xyz[2]);
  }

  /** Two `bool`s in a row, which share a word. */
  bools(first: boolean, second: boolean): this {
    return this.u32(Number(first) | (Number(second) << 8));
  }

  floats(values: ArrayLike<number>): this {
    this.values.set(values, this.word);
    this.word += values.length;
    return this;
  }
}
