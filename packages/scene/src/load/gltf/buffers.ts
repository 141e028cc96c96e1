import { malformed, SceneError } from '../../errors.js';
import { checkLimit, LIMITS } from '../../limits.js';
import { type ByteSource, sourceOfBytes } from '../byte-source.js';
import { readWhole } from '../input-files.js';
import { extensionOf, type GltfDocument } from './document.js';

interface ByteRange {
  buffer: number;
  byteOffset?: number;
  byteLength: number;
}

interface MeshoptView extends ByteRange {
  count: number;
  byteStride: number;
  mode: string;
  filter?: string;
}

/** Buffers that hold no more than this between them are read whole, and their accessors are then used in place. */
const MAX_WHOLE_BYTES = 2 ** 26;
/** While primitives are streamed, this many decompressed views are kept: enough for the primitives that share them. */
const MAX_KEPT_VIEWS = 16;

/** A document's buffer views. Each buffer is opened on first use. */
export class BufferViews {
  private readonly buffers: ByteSource[] = [];
  /** The most recently used come last. */
  private readonly decompressed = new Map<number, Promise<ByteSource>>();
  private readonly externalBuffers: ({ open(): ByteSource } | undefined)[];
  private readonly isLarge: boolean;
  private expandedBytes = 0;

  constructor(private readonly document: GltfDocument) {
    const { path, json, inputs, binary } = document;
    const externals = (json.buffers ?? []).map(({ uri }) =>
      uri === undefined ? undefined : inputs.resolve(path, uri),
    );
    const fileBytes = externals.reduce((sum, external) => sum + (external?.inputs[0]?.size ?? 0), binary?.size ?? 0);
    this.externalBuffers = externals;
    this.isLarge = fileBytes > MAX_WHOLE_BYTES;
  }

  /** All of a view, for a caller that does not keep it. */
  async view(index: number): Promise<Buffer> {
    return readWhole(this.document.path, await this.open(index));
  }

  async open(index: number): Promise<Pick<ByteSource, 'size' | 'read'>> {
    const place = `bufferViews[${index}]`;
    const view = this.document.json.bufferViews?.[index];
    if (!view) throw malformed(this.document.path, `${place} is out of range`);
    const meshopt =
      extensionOf<MeshoptView>(view, 'EXT_meshopt_compression') ??
      extensionOf<MeshoptView>(view, 'KHR_meshopt_compression');
    if (!meshopt) return this.range(place, view);
    const decoded = this.decompressed.get(index) ?? this.decompress(place, meshopt);
    this.decompressed.delete(index);
    this.decompressed.set(index, decoded);
    return decoded;
  }

  /** For reading what is let go of at once, and so does not add up towards the limit. */
  async briefly<T>(read: () => Promise<T>): Promise<T> {
    const before = this.expandedBytes;
    const result = await read();
    this.expandedBytes = before;
    for (const index of [...this.decompressed.keys()].slice(0, -MAX_KEPT_VIEWS)) this.decompressed.delete(index);
    return result;
  }

  /** Of each buffer beside the document, or null for one that cannot be opened. */
  identities(): Promise<(string | null)[]> {
    const identityOf = async (index: number): Promise<string> => this.buffer(index).identity();
    return Promise.all(
      this.externalBuffers.map((external, index) => (external ? identityOf(index).catch(() => null) : null)),
    );
  }

  /** Counts memory for geometry, before it is taken. */
  reserve(bytes: number): void {
    this.expandedBytes += bytes;
    checkLimit(
      this.document.path,
      this.expandedBytes,
      'bytes of geometry or more',
      LIMITS.geometryBytes,
      'Simplify it',
    );
  }

  private async decompress(place: string, meshopt: MeshoptView): Promise<ByteSource> {
    const { MeshoptDecoder } = await import('meshoptimizer/decoder');
    await MeshoptDecoder.ready;
    const { count, byteStride, mode, filter } = meshopt;
    this.reserve(count * byteStride);
    const decoded = Buffer.alloc(count * byteStride);
    const encoded = readWhole(this.document.path, this.range(place, meshopt));
    MeshoptDecoder.decodeGltfBuffer(decoded, count, byteStride, encoded, mode, filter);
    return sourceOfBytes(decoded);
  }

  private range(place: string, { buffer, byteOffset = 0, byteLength }: ByteRange): Pick<ByteSource, 'size' | 'read'> {
    const source = this.buffer(buffer);
    const end = byteOffset + byteLength;
    if (!(byteOffset >= 0 && byteLength >= 0 && end <= source.size)) {
      const problem = `${place} ends at byte ${end} of buffers[${buffer}], which has ${source.size}`;
      throw malformed(this.document.path, `${problem}: the buffer is truncated or the view is out of range`);
    }
    return { size: byteLength, read: (offset, length) => source.read(byteOffset + offset, length) };
  }

  private buffer(index: number): ByteSource {
    if (!this.buffers[index]) {
      const source = this.openBuffer(index);
      this.buffers[index] = this.isLarge ? source : readOnce(source);
    }
    return this.buffers[index];
  }

  private openBuffer(index: number): ByteSource {
    const { path, json, binary } = this.document;
    if (!json.buffers?.[index]) throw malformed(path, `buffers[${index}] is out of range`);
    const external = this.externalBuffers[index];
    if (!external) {
      if (!binary) throw malformed(path, `buffers[${index}] is missing: it has no URI, and the file no binary chunk`);
      return binary;
    }
    try {
      return external.open();
    } catch (error) {
      if (!(error instanceof SceneError)) throw error;
      throw new SceneError(error.code, `${path}: buffers[${index}] is missing: ${error.message}`, { cause: error });
    }
  }
}

function readOnce(source: ByteSource): ByteSource {
  let whole: Buffer | undefined;
  const read = (offset: number, length: number): Buffer => {
    whole ??= source.read(0, source.size);
    return whole.subarray(offset, offset + length);
  };
  return { ...source, read };
}
