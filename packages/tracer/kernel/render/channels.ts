import {
  AOV_VECTORS,
  Aov,
  CENTRE_AOVS,
  COVERAGE_AOVS,
  COVERAGE_RANKS,
  NEAREST_AOVS,
  SUMMED_AOVS,
} from '../generated/aovs';
import { add, getX, mul, scale, splat } from '../math/vector';
import { bytesOf } from '../memory';

export { Aov } from '../generated/aovs';

const AOVS_OFFSET: u32 = bytesOf<Channels>();
export const CHANNELS_BYTES: u32 = AOVS_OFFSET + AOV_VECTORS * 16;

/** One sample, or several merged: the colour, then the AOVs' vectors. `aovs` has a bit for each that is in use. */
@unmanaged
export class Channels {
  rgba: v128;

  /** @inline */
  address(aov: Aov): usize {
    return changetype<usize>(this) + AOVS_OFFSET + (aov << 4);
  }

  /** @inline */
  aov(aov: Aov): v128 {
    return v128.load(changetype<usize>(this) + (aov << 4), AOVS_OFFSET);
  }

  /** @inline */
  setAov(aov: Aov, value: v128): void {
    v128.store(changetype<usize>(this) + (aov << 4), value, AOVS_OFFSET);
  }

  /** @inline */
  clear(aovs: u32): void {
    this.rgba = splat(0);
    for (; aovs; aovs &= aovs - 1) this.setAov(ctz(aovs), splat(0));
  }

  /**
   * Takes in later samples, each AOV by its own rule.
   * @inline
   */
  merge(later: Channels, aovs: u32): void {
    this.rgba = add(this.rgba, later.rgba);
    for (; aovs; aovs &= aovs - 1) {
      const aov = ctz(aovs);
      if ((SUMMED_AOVS >> aov) & 1) this.setAov(aov, add(this.aov(aov), later.aov(aov)));
      else if (aov === Aov.Vertices) memory.copy(this.address(aov), later.address(aov), (AOV_VECTORS - aov) << 4);
      else this.mergeUnsummed(aov, later.aov(aov));
    }
  }

  /** Makes the sums stand for `factor` times as many samples. */
  scale(factor: f32, aovs: u32): void {
    this.rgba = scale(this.rgba, factor);
    for (aovs &= SUMMED_AOVS | COVERAGE_AOVS; aovs; aovs &= aovs - 1) {
      const aov = ctz(aovs);
      this.setAov(aov, mul(this.aov(aov), (SUMMED_AOVS >> aov) & 1 ? splat(factor) : f32x4(1, factor, 1, factor)));
    }
  }

  private mergeUnsummed(aov: Aov, later: v128): void {
    if (getX(later) === 0) return;
    if ((NEAREST_AOVS >> aov) & 1) this.setAov(aov, nearer(this.aov(aov), later));
    else if (!((CENTRE_AOVS >> aov) & 1)) this.countId(aov, getX(later));
    else if (getX(this.aov(aov)) === 0) this.setAov(aov, later);
  }

  /** A sample has its id in the AOV's first lane, and leaves the other vectors zero. */
  private countId(aov: Aov, id: f32): void {
    for (let rank: u32 = 0; rank < COVERAGE_RANKS; rank++) {
      const pair = this.address(aov) + (rank << 3);
      if (load<f32>(pair) !== id && load<f32>(pair) !== 0) continue;
      store<f32>(pair, id);
      store<f32>(pair, load<f32>(pair, 4) + 1, 4);
      return;
    }
  }
}

/** The first lane is a distance, and zero for a miss. */
export function nearer(kept: v128, later: v128): v128 {
  return getX(later) > 0 && (getX(kept) === 0 || getX(later) < getX(kept)) ? later : kept;
}
