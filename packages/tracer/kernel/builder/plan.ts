import { BLOCK_TRIANGLES, WIDTH } from '../bvh/layout';
import { minf } from '../math/scalar';
import { bytesOf, reserve } from '../memory';
import { preSplit, startPreSplitter } from './pre-split';
import { Box, REFERENCE_BYTES } from './reference';
import { halfArea, type Run, split, startSplitter } from './split';

// A BVH is planned as a binary one. On the way back up, each branch learns the least that it can cost when given one
// to seven of a wide node's slots, from which the best eight-wide BVH follows (Ylitie, Karras and Laine 2017).

/** A cost for each number of slots follows a branch's fields. */
const COSTS_OFFSET: u32 = bytesOf<Branch>();
export const BRANCH_BYTES: u32 = COSTS_OFFSET + WIDTH * 4;

@unmanaged
export class Branch extends Box {
  references: usize;
  count: u32;
  /** Zero for a leaf. The left child follows its parent. */
  rightAddress: usize;

  /** @inline */
  get isLeaf(): bool {
    return this.rightAddress === 0;
  }

  /** @inline */
  get left(): Branch {
    return changetype<Branch>(changetype<usize>(this) + BRANCH_BYTES);
  }

  /** @inline */
  get right(): Branch {
    return changetype<Branch>(this.rightAddress);
  }

  /**
   * The summed areas of the nodes that it needs, and so how many of them a random ray visits.
   * @inline
   */
  cost(slots: u32): f32 {
    return load<f32>(changetype<usize>(this) + slots * 4, COSTS_OFFSET);
  }

  /** @inline */
  setCost(slots: u32, cost: f32): void {
    store<f32>(changetype<usize>(this) + slots * 4, cost, COSTS_OFFSET);
  }

  /** How many of `slots` the left child should get. */
  leftShare(slots: u32): u32 {
    let best: u32 = 1;
    let bestCost: f32 = Infinity;
    for (let share: u32 = 1; share < slots; share++) {
      const cost = this.left.cost(share) + this.right.cost(slots - share);
      best = select(share, best, cost < bestCost);
      bestCost = minf(bestCost, cost);
    }
    return best;
  }

  sharedCost(slots: u32): f32 {
    let best: f32 = Infinity;
    for (let share: u32 = 1; share < slots; share++) {
      best = minf(best, this.left.cost(share) + this.right.cost(slots - share));
    }
    return best;
  }
}

let run = changetype<Run>(0);

export function startPlanner(): void {
  startSplitter();
  startPreSplitter();
  run = reserve<Run>();
}

/** Splits triangles in two, so that two threads can go on with them; returns the size of the first side. */
export function splitTriangles(references: usize, count: u32, depth: u32): u32 {
  run.measure(references, count);
  return split(run, ctz(BLOCK_TRIANGLES), depth);
}

/** Copies references to `target`, with several for each long, thin triangle; returns their number. */
export function preSplitTriangles(references: usize, count: u32, parts: usize, target: usize): u32 {
  run.measure(references, count);
  return preSplit(run, parts, target);
}

function price(branch: Branch): void {
  const asNode: f32 = branch.isLeaf ? 0 : halfArea(branch.lower, branch.upper) + branch.sharedCost(WIDTH);
  branch.setCost(1, asNode);
  for (let slots: u32 = 2; slots < WIDTH; slots++) {
    branch.setCost(slots, branch.isLeaf ? 0 : minf(asNode, branch.sharedCost(slots)));
  }
}

/**
 * Plans a BVH over triangles, or else over links, which get a leaf each. It takes up to 2 × `count` branches from
 * `at`, root first, and returns where they end.
 */
export function plan(at: usize, references: usize, count: u32, ofTriangles: bool, depth: u32): usize {
  const branch = changetype<Branch>(at);
  run.measure(references, count);
  branch.lower = run.lower;
  branch.upper = run.upper;
  branch.references = references;
  branch.count = count;
  branch.rightAddress = 0;
  let end = at + BRANCH_BYTES;
  const smallest = ofTriangles ? BLOCK_TRIANGLES : 1;
  if (count > smallest) {
    const leftCount = split(run, ctz(smallest), depth);
    branch.rightAddress = plan(end, references, leftCount, ofTriangles, depth + 1);
    end = plan(
      branch.rightAddress,
      references + leftCount * REFERENCE_BYTES,
      count - leftCount,
      ofTriangles,
      depth + 1,
    );
  }
  price(branch);
  return end;
}
