import { add, splat, sumLanes } from '../math/vector';
import { bytesOf } from '../memory';
import { LANES, LOBE_GROUPS, type Lobes, laneOf, type Vectors } from './lobes';

const LOBES_OFFSET: u32 = bytesOf<Cell>();
export const CELL_BYTES: u32 = LOBES_OFFSET + LOBE_GROUPS * bytesOf<Lobes>();
export const AXES_BYTES: u32 = LOBE_GROUPS * bytesOf<Vectors>();

/** @inline */
export function axesAt(axes: usize, group: u32): Vectors {
  return changetype<Vectors>(axes + group * bytesOf<Vectors>());
}

/**
 * What has been learned of the light on a piece of surface. Amounts of light are the luminance that a white surface
 * would reflect. *Direct* light is what a light sample brings, and *indirect* light what the next ray does.
 */
@unmanaged
export class Cell {
  /** Factors for the chances of the groups of lights, of the listed lights, and of the top clusters of the tree. */
  groupFactors: v128;
  listFactors: v128;
  treeFactors: v128;
  /** The share of a matte surface's rays that the lobes choose. */
  guidedShare: f32;
  /** All the light, less any that reaches only a small part of the cell. */
  typical: f32;
  /** The root mean square of one sample, and its standard deviation. */
  directRms: f32;
  directDeviation: f32;
  indirectRms: f32;

  /**
   * Listed lights share the four factors in turn.
   * @inline
   */
  listFactor(light: u32): f32 {
    return laneOf(changetype<usize>(this) + offsetof<Cell>('listFactors'), light % LANES);
  }

  /** @inline */
  lobes(group: u32): Lobes {
    return changetype<Lobes>(changetype<usize>(this) + LOBES_OFFSET + group * bytesOf<Lobes>());
  }

  /**
   * Writes the lobes' axes, as seen from `position`, to `axes`.
   * @inline
   */
  aim(axes: usize, position: v128): void {
    axesAt(axes, 0).aim(position, this.lobes(0));
    axesAt(axes, 1).aim(position, this.lobes(1));
  }

  /** @inline */
  density(axes: usize, direction: v128): f32 {
    const first = this.lobes(0).densities(axesAt(axes, 0).dot(direction));
    return sumLanes(add(first, this.lobes(1).densities(axesAt(axes, 1).dot(direction))));
  }

  /** @inline */
  sample(axes: usize, uLobe: f32, u: f32, v: f32): v128 {
    const first = i32x4.bitmask(f32x4.le(this.lobes(0).chanceSums, splat(uLobe)));
    const second = i32x4.bitmask(f32x4.le(this.lobes(1).chanceSums, splat(uLobe))) & 0b111;
    const lobe = <u32>popcnt(first | (second << LANES));
    const group = lobe / LANES;
    return this.lobes(group).sample(lobe % LANES, axesAt(axes, group).at(lobe % LANES), u, v);
  }
}

/** @inline */
export function noCell(): Cell {
  return changetype<Cell>(0);
}
