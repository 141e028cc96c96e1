// Divides the vertices among the leaves of a kd-tree for each facing. Leaves hold about as many each, so they are
// smallest where most paths go.
import { add, getX, getY, getZ, mul, scale, splat, sub } from '../../math/vector';
import { countWork } from '../../render/work';
import { CELL_BYTES, type Cell } from '../cell';
import { FACINGS, GUIDE_NODE_BYTES, type GuideNode, LEAF, ROOTS_OFFSET } from '../guide';
import { laneOf } from '../lobes';
import type { TrainingSet } from './training-set';

export const MAX_LEAF_VERTICES: u32 = 4096;
const MIN_CELL_VERTICES: u32 = 64;
const MAX_DEPTH: u32 = 32;
/** A node's plane is placed by about this many of its points. */
const PLANE_SAMPLES: u32 = 128;
const SORT_WORK: u32 = 1;

/** How many more nodes may be split. */
let spareLeaves: u32 = 0;
let nextNode: u32 = 0;

export function buildTrees(set: TrainingSet): void {
  spareLeaves = set.maxLeaves - FACINGS;
  nextNode = ROOTS_OFFSET + FACINGS * GUIDE_NODE_BYTES;
  set.guideBytes = ROOTS_OFFSET + 2 * set.maxLeaves * GUIDE_NODE_BYTES;
  const count = listPoints(set);
  let start: u32 = 0;
  for (let facing: u32 = 0; facing < FACINGS; facing++) {
    const end = gatherFacing(set, start, count, facing);
    divide(set, ROOTS_OFFSET + facing * GUIDE_NODE_BYTES, start, end, 0);
    start = end;
  }
}

/** Until there are leaves, `vertexLeaves` holds facings, which spares sorting from reading the vertices again. */
function listPoints(set: TrainingSet): u32 {
  let count: u32 = 0;
  for (let number: u32 = 0; number < set.vertexCount; number++) {
    const vertex = set.vertex(number);
    if (!vertex.exists) continue;
    set.point(count++).position = i32x4.replace_lane(vertex.position, 3, number);
    store<u32>(set.vertexLeaves + (number << 2), vertex.facing);
  }
  return count;
}

/**
 * Swaps a point with the first of those that stay behind. Doing so whether or not it belongs in front needs no branch.
 * @inline
 */
function swap(set: TrainingSet, a: u32, b: u32): void {
  const position = set.point(a).position;
  set.point(a).position = set.point(b).position;
  set.point(b).position = position;
}

function gatherFacing(set: TrainingSet, start: u32, end: u32, facing: u32): u32 {
  let middle = start;
  for (let i = start; i < end; i++) {
    const isInFront = load<u32>(set.vertexLeaves + (set.point(i).vertex << 2)) === facing;
    swap(set, i, middle);
    middle += u32(isInFront);
  }
  countWork((end - start) * SORT_WORK);
  return middle;
}

function partition(set: TrainingSet, start: u32, end: u32, axis: u32, split: f32): u32 {
  let middle = start;
  for (let i = start; i < end; i++) {
    const isInFront = laneOf(changetype<usize>(set.point(i)), axis) < split;
    swap(set, i, middle);
    middle += u32(isInFront);
  }
  countWork((end - start) * SORT_WORK);
  return middle;
}

/** Through the points' mean, across the axis along which they vary most. */
function placePlane(set: TrainingSet, node: GuideNode, start: u32, end: u32): void {
  const xyz = i32x4(-1, -1, -1, 0);
  const first = v128.and(set.point(start).position, xyz);
  let sum = splat(0);
  let squares = splat(0);
  let count: f32 = 0;
  for (let i = start; i < end; i += (end - start) / PLANE_SAMPLES) {
    const offset = sub(v128.and(set.point(i).position, xyz), first);
    sum = add(sum, offset);
    squares = add(squares, mul(offset, offset));
    count++;
  }
  const spread = sub(scale(squares, count), mul(sum, sum));
  const mean = add(first, scale(sum, 1 / count));
  node.link = getX(spread) >= max(getY(spread), getZ(spread)) ? 0 : getY(spread) >= getZ(spread) ? 1 : 2;
  node.split = node.link === 0 ? getX(mean) : node.link === 1 ? getY(mean) : getZ(mean);
}

function divide(set: TrainingSet, offset: u32, start: u32, end: u32, depth: u32): void {
  const node = changetype<GuideNode>(set.guide + offset);
  if (end - start > MAX_LEAF_VERTICES && depth < MAX_DEPTH && spareLeaves > 0) {
    placePlane(set, node, start, end);
    const middle = partition(set, start, end, node.link, node.split);
    if (middle > start && middle < end) {
      const children = nextNode;
      nextNode += 2 * GUIDE_NODE_BYTES;
      spareLeaves--;
      node.link |= children;
      divide(set, children, start, middle, depth + 1);
      divide(set, children + GUIDE_NODE_BYTES, middle, end, depth + 1);
      return;
    }
  }
  node.link = addLeaf(set, start, end) | LEAF;
}

/** Gives the offset of its cell. */
function addLeaf(set: TrainingSet, start: u32, end: u32): u32 {
  const leaf = set.leaf(set.leafCount++);
  leaf.start = start;
  leaf.end = end;
  for (let i = start; i < end; i++)
    store<usize>(set.vertexLeaves + (set.point(i).vertex << 2), changetype<usize>(leaf));
  if (end - start < MIN_CELL_VERTICES) return 0;
  leaf.cell = changetype<Cell>(set.guide + set.guideBytes);
  set.guideBytes += CELL_BYTES;
  return set.guideBytes - CELL_BYTES;
}
