import { getW } from '../../math/vector';
import { bytesOf } from '../../memory';
import type { Cell } from '../cell';
import type { Vertex } from '../vertex';

/** A vertex, as the trees sort it. */
@unmanaged
export class Point {
  /** Its number is in the fourth lane. */
  position: v128;

  /** @inline */
  get vertex(): u32 {
    return i32x4.extract_lane(this.position, 3);
  }
}

/** A leaf of a tree, while it is being learned. */
@unmanaged
export class Leaf {
  /** Its run of points. */
  start: u32;
  end: u32;
  /** 0 if it has too few to learn from. */
  cell: Cell;
  /** The mean of its indirect light, and the sums for the next estimate of that. */
  indirect: f32;
  indirectSum: f32;
  rays: u32;
}

/** The vertices of all the training paths, and room to learn from them. src/guide/learner.ts writes it. */
@unmanaged
export class TrainingSet {
  vertices: usize;
  vertexCount: u32;
  /** For each vertex, room for a `Point`, and for the address of its leaf. */
  points: usize;
  vertexLeaves: usize;
  leaves: usize;
  leafCount: u32;
  maxLeaves: u32;
  /** The zeroed blob, and how much of it has been written. */
  guide: usize;
  guideBytes: u32;

  /** @inline */
  vertex(number: u32): Vertex {
    return changetype<Vertex>(this.vertices + number * bytesOf<Vertex>());
  }

  /** @inline */
  point(index: u32): Point {
    return changetype<Point>(this.points + index * bytesOf<Point>());
  }

  /** @inline */
  leaf(index: u32): Leaf {
    return changetype<Leaf>(this.leaves + index * bytesOf<Leaf>());
  }

  /** @inline */
  leafOf(vertex: u32): Leaf {
    return changetype<Leaf>(load<usize>(this.vertexLeaves + (vertex << 2)));
  }

  /**
   * The light that a vertex's ray brought. The indirect light where it arrived is its leaf's mean, which is far less
   * noisy than the rest of one path.
   * @inline
   */
  indirectAt(number: u32): f32 {
    const vertex = this.vertex(number);
    const next = this.vertex(number + 1);
    const onward: f32 = next.exists ? getW(next.offset) * (next.direct + this.leafOf(number + 1).indirect) : 0;
    return ((getW(vertex.position) + onward) * vertex.cosine) / vertex.pdf;
  }
}
