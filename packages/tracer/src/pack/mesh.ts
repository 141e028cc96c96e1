import type { FlatMesh } from '@rayfabric/scene';
import { MESH } from '../generated/layouts.js';
import { type Packing, viewOf } from './packing.js';

const HEADER_WORDS = MESH.bytes / 4;
/** The kernel reads four floats wherever it reads any. */
const PADDING_WORDS = 4;

/** The vertices' attributes, as the kernel's `Mesh`. Positions and indices go into the BVH instead. */
export function packMesh(mesh: FlatMesh): Packing {
  const vertexCount = mesh.positions.length / 3;
  const attributes: { values: Float32Array; width: number; offset: number }[] = [];
  let stride = 0;
  /** Returns the attribute's offset in the blob, or 0 if the mesh lacks it. */
  const place = (values: Float32Array | undefined, width: number): number => {
    if (!values) return 0;
    const offset = HEADER_WORDS + stride;
    attributes.push({ values, width, offset });
    stride += width;
    return 4 * offset;
  };
  const normals = place(mesh.normals, 3);
  const [uvs = 0] = mesh.uvs.map((set) => place(set, 2));
  const tangents = place(mesh.tangents, 4);
  const colors = place(mesh.colors, 4);
  const displacements = place(mesh.displacements, 3);
  const words = HEADER_WORDS + vertexCount * stride + PADDING_WORDS;
  return {
    byteLength: 4 * words,
    write(target: Uint8Array): void {
      const uvSetCount = mesh.uvs.length;
      MESH.write(viewOf(target), 0, {
        vertexBytes: 4 * stride,
        normals,
        tangents,
        colors,
        displacements,
        uvs,
        uvSetCount,
      });
      const floats = new Float32Array(target.buffer, target.byteOffset, words);
      for (const { values, width, offset } of attributes) interleave(values, width, floats.subarray(offset), stride);
    },
  };
}

function interleave(values: Float32Array, width: number, target: Float32Array, stride: number): void {
  for (let from = 0, to = 0; from < values.length; from += width, to += stride) {
    for (let i = 0; i < width; i++) target[to + i] = values[from + i];
  }
}
