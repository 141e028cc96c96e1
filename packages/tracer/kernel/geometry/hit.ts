import type { Block, Triangle } from '../bvh/layout';
import type { Instance } from './instance';

/** Where a ray meets a triangle. */
@unmanaged
export class Hit {
  /** The weights of the three corners; they add up to one. */
  weights: v128;
  instance: Instance;
  block: Block;
  lane: u32;
  distance: f32;

  /** @inline */
  get triangle(): Triangle {
    return this.block.triangle(this.lane);
  }

  /**
   * The triangle's number among emitters, or −1.
   * @inline
   */
  get emitter(): i32 {
    const first = this.instance.firstEmitter;
    return first < 0 ? -1 : first + this.triangle.index;
  }
}
