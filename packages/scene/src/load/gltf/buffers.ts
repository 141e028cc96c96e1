import { malformed, SceneError } from '../../errors.js';
import { checkLimit, LIMITS } from '../../limits.js';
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

/** A document's buffer views, each read on first use, and a copy of the file's bytes only if it was compressed. */
export class BufferViews {
  private readonly buffers: Buffer[] = [];
  private readonly views: Promise<Buffer>[] = [];
  private readonly externalBuffers: ({ read(): Buffer } | undefined)[];
  private expandedBytes = 0;

  constructor(private readonly document: GltfDocument) {
    const { path, json, inputs } = document;
    this.externalBuffers = (json.buffers ?? []).map(({ uri }) =>
      uri === undefined ? undefined : inputs.resolve(path, uri),
    );
  }

  view(index: number): Promise<Buffer> {
    this.views[index] ??= this.readView(index);
    return this.views[index];
  }

  /** Counts memory that the file's own size does not vouch for, before it is taken. */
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

  private async readView(index: number): Promise<Buffer> {
    const place = `bufferViews[${index}]`;
    const view = this.document.json.bufferViews?.[index];
    if (!view) throw malformed(this.document.path, `${place} is out of range`);
    const meshopt =
      extensionOf<MeshoptView>(view, 'EXT_meshopt_compression') ??
      extensionOf<MeshoptView>(view, 'KHR_meshopt_compression');
    if (!meshopt) return this.range(place, view);

    const { MeshoptDecoder } = await import('meshoptimizer/decoder');
    await MeshoptDecoder.ready;
    const { count, byteStride, mode, filter } = meshopt;
    this.reserve(count * byteStride);
    const decoded = Buffer.alloc(count * byteStride);
    MeshoptDecoder.decodeGltfBuffer(decoded, count, byteStride, this.range(place, meshopt), mode, filter);
    return decoded;
  }

  private range(place: string, { buffer, byteOffset = 0, byteLength }: ByteRange): Buffer {
    this.buffers[buffer] ??= this.readBuffer(buffer);
    const bytes = this.buffers[buffer];
    const end = byteOffset + byteLength;
    if (!(byteOffset >= 0 && byteLength >= 0 && end <= bytes.length)) {
      const problem = `${place} ends at byte ${end} of buffers[${buffer}], which has ${bytes.length}`;
      throw malformed(this.document.path, `${problem}: the buffer is truncated or the view is out of range`);
    }
    return bytes.subarray(byteOffset, end);
  }

  private readBuffer(index: number): Buffer {
    const { path, json, binary } = this.document;
    if (!json.buffers?.[index]) throw malformed(path, `buffers[${index}] is out of range`);
    const external = this.externalBuffers[index];
    if (!external) {
      if (!binary) throw malformed(path, `buffers[${index}] is missing: it has no URI, and the file no binary chunk`);
      return binary;
    }
    try {
      return external.read();
    } catch (error) {
      if (!(error instanceof SceneError)) throw error;
      throw new SceneError(error.code, `${path}: buffers[${index}] is missing: ${error.message}`, { cause: error });
    }
  }
}
