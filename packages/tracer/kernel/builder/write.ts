import { BLOCK_BYTES, type Block, Link, NODE_BYTES, type Node, WIDTH } from '../bvh/layout';
import { reserveBytes } from '../memory';
import type { Branch } from './plan';
import { partAt, referenceAt } from './reference';
import { MAX_DEPTH } from './split';

// Turns a planned BVH into eight-wide nodes. The root is always a node, and comes first.

const LIST_BYTES: u32 = WIDTH * 4;

/** A list of children for each level of the walk. */
let lists: usize = 0;

export function startWriter(): void {
  lists = reserveBytes((MAX_DEPTH + 1) * LIST_BYTES);
}

/** Appends the branches that stand for `branch` when it has `slots` slots; returns the list's new end. */
function gather(branch: Branch, slots: u32, end: usize): usize {
  if (slots < WIDTH ? !(branch.cost(slots) < branch.cost(1)) : branch.isLeaf) {
    store<Branch>(end, branch);
    return end + 4;
  }
  const share = branch.leftShare(slots);
  return gather(branch.right, slots - share, gather(branch.left, share, end));
}

function listChildren(branch: Branch, list: usize): u32 {
  return branch.count === 0 ? 0 : (gather(branch, WIDTH, list) - list) / 4;
}

/** @inline */
function childAt(list: usize, index: u32): Branch {
  return load<Branch>(list + index * 4);
}

function measureNode(branch: Branch, ofTriangles: bool, list: usize): usize {
  let bytes: usize = NODE_BYTES;
  const count = listChildren(branch, list);
  for (let i: u32 = 0; i < count; i++) {
    const child = childAt(list, i);
    if (!child.isLeaf) bytes += measureNode(child, ofTriangles, list + LIST_BYTES);
    else if (ofTriangles) bytes += BLOCK_BYTES;
  }
  return bytes;
}

function writeBlock(block: Block, leaf: Branch, parts: usize): void {
  block.clear();
  for (let lane: u32 = 0; lane < leaf.count; lane++) {
    const reference = referenceAt(leaf.references, lane);
    const part = partAt(parts, reference.part);
    for (let corner: u32 = 0; corner < 3; corner++)
      block.setCorner(lane, corner, part.position(reference.item, corner));
    const triangle = block.triangle(lane);
    triangle.vertex0 = part.vertex(reference.item, 0);
    triangle.vertex1 = part.vertex(reference.item, 1);
    triangle.vertex2 = part.vertex(reference.item, 2);
    triangle.index = reference.item;
    triangle.part = reference.part;
  }
}

/** Siblings lie side by side from `end`, and their descendants after them. Returns the new end. */
function writeNode(node: Node, branch: Branch, parts: usize, list: usize, end: usize): usize {
  const count = listChildren(branch, list);
  for (let i: u32 = 0; i < count; i++) {
    const child = childAt(list, i);
    if (!child.isLeaf) {
      node.setChild(i, child.lower, child.upper, end | Link.Node);
      end += NODE_BYTES;
    } else if (parts) {
      node.setChild(i, child.lower, child.upper, end | Link.Block);
      writeBlock(changetype<Block>(end), child, parts);
      end += BLOCK_BYTES;
    } else {
      node.setChild(i, child.lower, child.upper, referenceAt(child.references, 0).item);
    }
  }
  for (let i = count; i < WIDTH; i++) node.setUnused(i);
  for (let i: u32 = 0; i < count; i++) {
    const child = childAt(list, i);
    if (!child.isLeaf) end = writeNode(changetype<Node>(node.link(i)), child, parts, list + LIST_BYTES, end);
  }
  return end;
}

export function measureBvh(root: Branch, ofTriangles: bool): usize {
  return measureNode(root, ofTriangles, lists);
}

/** Fills `measureBvh` bytes at `target`. `parts` is zero for a BVH over links. */
export function writeBvh(root: Branch, parts: usize, target: usize): void {
  writeNode(changetype<Node>(target), root, parts, lists, target + NODE_BYTES);
}
