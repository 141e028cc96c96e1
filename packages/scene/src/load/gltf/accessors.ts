import type { GLTF } from '@gltf-transform/core';
import { BufferAttribute, type TypedArray } from 'three';
import { malformed } from '../../errors.js';
import { checkLimit, LIMITS } from '../../limits.js';
import type { BufferViews } from './buffers.js';
import type { GltfDocument } from './document.js';

export interface ComponentArray {
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): TypedArray;
  BYTES_PER_ELEMENT: number;
}

export const COMPONENT_ARRAYS: Record<number, ComponentArray> = {
  5120: Int8Array,
  5121: Uint8Array,
  5122: Int16Array,
  5123: Uint16Array,
  5125: Uint32Array,
  5126: Float32Array,
};
const ITEM_SIZES: Record<string, number> = { SCALAR: 1, VEC2: 2, VEC3: 3, VEC4: 4, MAT2: 4, MAT3: 9, MAT4: 16 };

type Elements = Pick<GLTF.IAccessor, 'bufferView' | 'byteOffset' | 'componentType' | 'count'>;

/** Reads accessors in place where they are packed, which GLTFLoader would copy twice, and checks their bounds. */
export class Accessors {
  constructor(
    private readonly document: GltfDocument,
    private readonly views: BufferViews,
  ) {}

  async read(index: number): Promise<BufferAttribute> {
    const place = `accessors[${index}]`;
    const accessor = (this.document.json.accessors ?? [])[index];
    const itemSize = ITEM_SIZES[accessor.type];
    let array = await this.readElements(place, accessor, itemSize);

    if (accessor.sparse) {
      const { count, indices, values } = accessor.sparse;
      const targets = await this.readElements(`${place}.sparse`, { ...indices, count }, 1);
      const items = await this.readElements(
        `${place}.sparse`,
        { ...values, componentType: accessor.componentType, count },
        itemSize,
      );
      this.views.reserve(array.byteLength);
      array = array.slice();
      targets.forEach((target, i) => {
        if (target >= accessor.count)
          throw malformed(this.document.path, `${place}.sparse index ${target} is out of range`);
        array.set(items.subarray(i * itemSize, (i + 1) * itemSize), target * itemSize);
      });
    }
    return new BufferAttribute(array, itemSize, accessor.normalized === true);
  }

  private async readElements(place: string, elements: Elements, itemSize: number | undefined): Promise<TypedArray> {
    const { path, json } = this.document;
    const { bufferView, byteOffset = 0, count } = elements;
    const Components = COMPONENT_ARRAYS[elements.componentType];
    if (!Components || !itemSize) throw malformed(path, `${place} has an unknown type or componentType`);
    if (!Number.isInteger(count) || count < 0) throw malformed(path, `${place} has the count ${count}`);
    checkLimit(`${path}: the count of ${place}`, count, 'elements', LIMITS.arrayElements, 'The file may be damaged');

    const itemBytes = itemSize * Components.BYTES_PER_ELEMENT;
    this.views.reserve(count * itemBytes);
    if (bufferView === undefined || count === 0) return new Components(new ArrayBuffer(count * itemBytes));

    const view = await this.views.open(bufferView);
    const stride = json.bufferViews?.[bufferView].byteStride || itemBytes;
    const end = byteOffset + (count - 1) * stride + itemBytes;
    if (!(byteOffset >= 0 && stride >= itemBytes && end <= view.size)) {
      const problem = `${place} has the count ${count}, which needs ${end} bytes of bufferViews[${bufferView}]`;
      throw malformed(path, `${problem}; that is out of range, since it has ${view.size}`);
    }
    const bytes = view.read(byteOffset, end - byteOffset);
    if (stride === itemBytes && bytes.byteOffset % Components.BYTES_PER_ELEMENT === 0) {
      return new Components(bytes.buffer, bytes.byteOffset, count * itemSize);
    }
    const packed = new Uint8Array(count * itemBytes);
    gather(bytes, stride, packed, itemBytes);
    return new Components(packed.buffer);
  }
}

/** Copies every item out of interleaved bytes, by words where they are aligned. */
function gather(source: Uint8Array, stride: number, target: Uint8Array, itemBytes: number): void {
  const Units = (source.byteOffset | stride | itemBytes) % 4 === 0 ? Int32Array : Uint8Array;
  const unit = Units.BYTES_PER_ELEMENT;
  const from = new Units(source.buffer as ArrayBuffer, source.byteOffset, source.length / unit);
  const to = new Units(target.buffer as ArrayBuffer);
  const [step, size] = [stride / unit, itemBytes / unit];
  for (let read = 0, written = 0; written < to.length; read += step) {
    for (let i = 0; i < size; i++) to[written++] = from[read + i];
  }
}
