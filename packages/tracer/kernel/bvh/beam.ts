import { maxf } from '../math/scalar';
import { add, div, length, maxComponent, mul, negate, splat, sub } from '../math/vector';
import { childLink, nodeAt } from '../paging/links';
import { countWork, NODE_WORK } from '../render/work';
import { LINK_KIND, type Node, WIDTH } from './layout';

/** Covers the rounding of rays and boxes, relative to their coordinates. */
const MARGIN: f32 = 1e-5;

/**
 * Holds a bundle of rays, such as all those through a pixel. They go down the top of the BVH together, so that part is
 * walked once, and each ray starts from a node of the few subtrees that remain (Reshetov, Soupikov and Hurley 2005).
 */
@unmanaged
export class Beam {
  origin: v128;
  /** Unit. */
  direction: v128;
  /** Rays start within this of `origin`, and their unit directions are within `spread` of `direction`. */
  radius: f32;
  spread: f32;

  /** Fills `start` with children under which lies all that the beam can meet under `root`. */
  narrow(root: Node, start: Node): void {
    let count = copyChildren(changetype<usize>(root), this.childrenMet(root), start, 0);
    for (let child: u32 = 0; child < count; ) {
      const link = start.link(child);
      const met = link & LINK_KIND ? u32.MAX_VALUE : this.childrenMet(nodeAt(link));
      if (count - 1 + popcnt(met) > WIDTH) {
        child++;
      } else {
        count--;
        start.setChild(child, start.lower(count), start.upper(count), start.link(count));
        count = copyChildren(link, met, start, count);
      }
    }
    for (let child = count; child < WIDTH; child++) start.setUnused(child);
  }

  /** A bit for each child whose box, grown by the beam's width there, the central ray crosses. */
  private childrenMet(node: Node): u32 {
    const inverse = div(splat(1), this.direction);
    const radius = this.radius + MARGIN * maxComponent(f32x4.abs(this.origin));
    let met: u32 = 0;
    for (let child: u32 = 0; child < WIDTH && node.isUsed(child); child++) {
      const lower = sub(node.lower(child), this.origin);
      const upper = sub(node.upper(child), this.origin);
      const farthest = length(f32x4.pmax(negate(lower), upper)) + radius;
      const width = splat(radius + (this.spread + MARGIN) * farthest);
      const toLower = mul(sub(lower, width), inverse);
      const toUpper = mul(add(upper, width), inverse);
      const entry = maxf(0, maxComponent(f32x4.pmin(toLower, toUpper)));
      const isMissed = (i32x4.bitmask(f32x4.lt(f32x4.pmax(toLower, toUpper), splat(entry))) & 0b111) !== 0;
      met |= u32(!isMissed) << child;
    }
    countWork(4 * NODE_WORK);
    return met;
  }
}

/** Returns the target's new number of children. */
function copyChildren(link: usize, children: u32, target: Node, count: u32): u32 {
  const source = nodeAt(link);
  for (; children; children &= children - 1) {
    const child = ctz(children);
    target.setChild(count++, source.lower(child), source.upper(child), childLink(link, source, child));
  }
  return count;
}
