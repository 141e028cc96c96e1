// Learns which lights a cell can see, and how much a light sample is worth there.
import { maxf, safeSqrt, square } from '../../math/scalar';
import { add, div, getX, mul, scale, splat, sumLanes, vec3 } from '../../math/vector';
import { reserveBytes } from '../../memory';
import { LIGHT_SLOTS, LIST_SLOTS, SKY_SLOT, TREE_SLOTS } from '../vertex';
import type { Leaf, TrainingSet } from './training-set';

/** Each slot is credited with this many samples of the cell's own mean square, so that no light is ever given up. */
const PRIOR_SAMPLES: f32 = 2;
const SLOTS_BYTES: u32 = 48;

/** For each slot: how many samples it had, and the sum of their squares. */
let counts: usize = 0;
let squares: usize = 0;

export function startDirectLearner(): void {
  counts = reserveBytes(SLOTS_BYTES);
  squares = reserveBytes(SLOTS_BYTES);
}

/** Gives the mean. */
function tally(set: TrainingSet, leaf: Leaf): f32 {
  memory.fill(counts, 0, SLOTS_BYTES);
  memory.fill(squares, 0, SLOTS_BYTES);
  let sum: f32 = 0;
  for (let i = leaf.start; i < leaf.end; i++) {
    const vertex = set.vertex(set.point(i).vertex);
    const slot = vertex.lightSlot << 2;
    store<f32>(counts + slot, load<f32>(counts + slot) + 1);
    store<f32>(squares + slot, load<f32>(squares + slot) + square(vertex.direct));
    sum += vertex.direct;
  }
  return sum / <f32>(leaf.end - leaf.start);
}

/** @inline */
function four(slots: usize, first: u32): v128 {
  return v128.load(slots + (first << 2));
}

/** Variance is least when each light's samples are equally bright, so its factor is how bright they have been. */
function factors(first: u32, meanSquare: f32): v128 {
  const prior = splat(PRIOR_SAMPLES);
  return f32x4.sqrt(div(add(div(four(squares, first), splat(meanSquare)), prior), add(four(counts, first), prior)));
}

/** The factor for a whole group, from those of its slots. */
function groupFactor(first: u32, slotFactors: v128): f32 {
  const count = sumLanes(four(counts, first));
  return count > 0 ? sumLanes(mul(slotFactors, four(counts, first))) / count : 1;
}

/** Gives the mean of the direct light. */
export function learnDirect(set: TrainingSet, leaf: Leaf): f32 {
  const cell = leaf.cell;
  const mean = tally(set, leaf);
  const count = <f32>(leaf.end - leaf.start);
  const sum = sumLanes(add(add(four(squares, LIST_SLOTS), four(squares, TREE_SLOTS)), four(squares, SKY_SLOT)));
  const meanSquare = maxf(f32.MIN_NORMAL_VALUE, sum / count);
  cell.listFactors = factors(LIST_SLOTS, meanSquare);
  cell.treeFactors = factors(TREE_SLOTS, meanSquare);
  cell.groupFactors = vec3(
    getX(factors(SKY_SLOT, meanSquare)),
    groupFactor(LIST_SLOTS, cell.listFactors),
    groupFactor(TREE_SLOTS, cell.treeFactors),
  );
  const groupCounts = vec3(
    getX(four(counts, SKY_SLOT)),
    sumLanes(four(counts, LIST_SLOTS)),
    sumLanes(four(counts, TREE_SLOTS)),
  );
  const gain = sumLanes(
    scale(mul(cell.groupFactors, groupCounts), 1 / maxf(1, count - load<f32>(counts, LIGHT_SLOTS << 2))),
  );
  cell.directRms = Mathf.sqrt(meanSquare) * gain;
  cell.directDeviation = safeSqrt(square(cell.directRms) - square(mean));
  return mean;
}
