import { AOV_COUNT, type Aov, SUMMED_AOVS } from '../generated/aovs';
import { add, getX, scale, splat } from '../math/vector';
import { bytesOf } from '../memory';

export { Aov } from '../generated/aovs';

const AOVS_OFFSET: u32 = bytesOf<Channels>();
export const CHANNELS_BYTES: u32 = AOVS_OFFSET + AOV_COUNT * 16;

/** One sample, or several merged: the colour, then a vector for each AOV. `aovs` has a bit for each that is in use. */
@unmanaged
export class Channels {
  rgba: v128;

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
      const kept = this.aov(aov);
      this.setAov(aov, (SUMMED_AOVS >> aov) & 1 ? add(kept, later.aov(aov)) : nearer(kept, later.aov(aov)));
    }
  }

  /** Makes the sums stand for `factor` times as many samples. */
  scale(factor: f32, aovs: u32): void {
    this.rgba = scale(this.rgba, factor);
    for (aovs &= SUMMED_AOVS; aovs; aovs &= aovs - 1) this.setAov(ctz(aovs), scale(this.aov(ctz(aovs)), factor));
  }
}

/** The first lane is a distance, and zero for a miss. */
export function nearer(kept: v128, later: v128): v128 {
  return getX(later) > 0 && (getX(kept) === 0 || getX(later) < getX(kept)) ? later : kept;
}
