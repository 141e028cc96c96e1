import { Link, type Node, WIDTH } from '../bvh/layout';
import { geometryRoot, instanceAt } from '../geometry/instance';
import { add, scale, sub } from '../math/vector';
import { reserve } from '../memory';
import { type Box, referenceAt } from './reference';

// BVHs over triangles are built in pieces, one to a blob. Opening a scene joins the pieces, and the instances, under
// small BVHs whose links lead from blob to blob. These functions list what goes under such a BVH.

/** Covers the rounding of a box on its way to the world, and of a ray on its way back. */
const TRANSFORM_ERROR: f32 = 1 / <f32>(1 << 20);

let bounds = changetype<Box>(0);

export function startLinker(): void {
  bounds = reserve<Box>();
}

/**
 * Appends the children of a piece's root, and returns the new count. Regrouping those, rather than the roots, hides
 * the seams between pieces.
 */
export function referencePiece(root: Node, references: usize, count: u32): u32 {
  for (let child: u32 = 0; child < WIDTH && root.isUsed(child); child++) {
    referenceAt(references, count++).set(root.lower(child), root.upper(child), root.link(child), 0);
  }
  return count;
}

/** Appends an instance of the bound scene, unless it is empty, and returns the new count. */
export function referenceInstance(index: u32, references: usize, count: u32): u32 {
  const instance = instanceAt(index);
  const root = changetype<Node>(geometryRoot(instance));
  if (!root.isUsed(0)) return count;
  bounds.clear();
  for (let child: u32 = 0; child < WIDTH && root.isUsed(child); child++) {
    const centre = scale(add(root.lower(child), root.upper(child)), 0.5);
    const radius = sub(root.upper(child), centre);
    const error = scale(instance.magnitudeInWorld(add(f32x4.abs(centre), radius)), TRANSFORM_ERROR);
    const reach = add(instance.toWorld.reach(radius), error);
    bounds.grow(sub(instance.pointToWorld(centre), reach), add(instance.pointToWorld(centre), reach));
  }
  referenceAt(references, count).set(bounds.lower, bounds.upper, changetype<usize>(instance) | Link.Instance, 0);
  return count + 1;
}
