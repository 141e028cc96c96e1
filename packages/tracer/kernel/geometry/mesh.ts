import { add, mul, splatX, splatY, splatZ } from '../math/vector';
import { bytesOf, loadUnaligned } from '../memory';
import { loadPagedVector } from '../paging/table';
import type { Hit } from './hit';
import { meshAddress } from './instance';

/**
 * The head of a mesh's blob, which src/pack/mesh.ts writes. Interleaved vertices follow it, without their positions,
 * which are in the BVH. Each attribute is known by its offset in the blob for vertex 0, and 0 says that it is absent.
 */
@unmanaged
export class Mesh {
  vertexBytes: u32;
  normals: u32;
  tangents: u32;
  colors: u32;
  /** How far each vertex moves by the next frame. */
  displacements: u32;
  /** The UV sets lie side by side. */
  uvs: u32;
  uvSetCount: u32;

  /**
   * Four floats from an attribute's place: those past its end belong to whatever follows.
   * @inline
   */
  read(attribute: u32, vertex: u32): v128 {
    const offset = attribute + vertex * this.vertexBytes;
    return PAGED ? loadPagedVector(this.firstPage, offset) : loadUnaligned(changetype<usize>(this) + offset);
  }

  /**
   * In the paged build this is a copy of the blob's head, and the blob's first page follows it.
   * @inline
   */
  private get firstPage(): u32 {
    return load<u32>(changetype<usize>(this) + bytesOf<Mesh>());
  }

  /** @inline */
  interpolate(attribute: u32, hit: Hit): v128 {
    const triangle = hit.triangle;
    return blend(
      hit.weights,
      this.read(attribute, triangle.vertex0),
      this.read(attribute, triangle.vertex1),
      this.read(attribute, triangle.vertex2),
    );
  }
}

/** @inline */
export function meshOf(hit: Hit): Mesh {
  return changetype<Mesh>(meshAddress(hit.instance));
}

/** @inline */
export function blend(weights: v128, a: v128, b: v128, c: v128): v128 {
  return add(add(mul(a, splatX(weights)), mul(b, splatY(weights))), mul(c, splatZ(weights)));
}
