import { MAX_DEPTH } from '../builder/split';
import { geometryRoot, type Instance, instanceAt } from '../geometry/instance';
import { mul, splat, sub } from '../math/vector';
import { BLOCK_WORK, countWork, INSTANCE_WORK, NODE_WORK } from '../render/work';
import { reserve, reserveBytes } from '../scratch';
import { BLOCK_BYTES, type Block, LINK_KIND, Link, type Node, PLANE_BYTES, WIDTH } from './layout';
import { type Query, ShadowQuery, startQueries } from './query';
import type { Ray } from './ray';
import { type Crossings, crossTriangles } from './triangles';

/** A box counts as hit if the ray leaves it up to this many ulps before entering, which covers rounding (Ize 2013). */
const SLACK_ULPS: i32 = 6;

/** A child put off for later: its link, then the distance at which the ray enters it. */
const ENTRY_BYTES: u32 = 8;
/** A descent passes through the world's tree, the tree that joins a mesh's pieces, and one piece. */
const STACK_BYTES: u32 = 3 * MAX_DEPTH * (WIDTH - 1) * ENTRY_BYTES;

let worldRay = changetype<Ray>(0);
let objectRay = changetype<Ray>(0);
let crossings = changetype<Crossings>(0);
/** The distance at which the ray enters each child of the current node. */
let entries: usize = 0;
let stack: usize = 0;

export function startTraversal(): void {
  startQueries();
  worldRay = reserve<Ray>();
  objectRay = reserve<Ray>();
  crossings = reserve<Crossings>();
  entries = reserveBytes(WIDTH * 4);
  stack = reserveBytes(STACK_BYTES + WIDTH * ENTRY_BYTES);
}

/** Whether any triangle under `root` counts for the query. */
export function search<Q extends Query>(root: usize, origin: v128, query: Q): bool {
  worldRay.aim(origin, query.direction);
  return traverse<Q>(root, worldRay, query, changetype<usize>(instanceAt(0)), stack);
}

/** `firstInstance` is the instance of the tree's part 0. The stack is in use below `bottom`. */
function traverse<Q extends Query>(root: usize, ray: Ray, query: Q, firstInstance: usize, bottom: usize): bool {
  const anyWillDo: bool = query instanceof ShadowQuery;
  const distances = entries;
  let link = root;
  let top = bottom;
  let found: bool = false;
  let work: u32 = 0;
  do {
    const limit = splat(query.hit.distance);
    while (!(link & LINK_KIND)) {
      work += NODE_WORK;
      const node = changetype<Node>(link);
      let children = crossBoxes(link, 0, ray, limit, distances) | (crossBoxes(link, 16, ray, limit, distances) << 4);
      if (!children) break;
      let child = ctz(children);
      link = node.link(child);
      children &= children - 1;
      if (!children) continue;
      if (top > stack + STACK_BYTES) unreachable();
      // Goes on with the nearest child, and stacks the others with the farthest at the bottom.
      const floor = top;
      let distance = load<u32>(distances + child * 4);
      do {
        child = ctz(children);
        const otherLink = node.link(child);
        const otherDistance = load<u32>(distances + child * 4);
        const isNearer = otherDistance < distance;
        const laterLink = select(link, otherLink, isNearer);
        const laterDistance = select(distance, otherDistance, isNearer);
        link = select(otherLink, link, isNearer);
        distance = select(otherDistance, distance, isNearer);
        insert(anyWillDo ? top : floor, top, laterLink, laterDistance);
        top += ENTRY_BYTES;
        children &= children - 1;
      } while (children);
    }

    if (link & Link.Instance) {
      work += INSTANCE_WORK;
      const instance = changetype<Instance>(link - Link.Instance);
      const address = changetype<usize>(instance);
      objectRay.aim(instance.pointToObject(ray.origin), instance.toObject.times(ray.direction));
      if (traverse<Q>(geometryRoot(instance), objectRay, query, address, top)) found = true;
    } else {
      let block = link & ~LINK_KIND;
      for (let blocks = link & LINK_KIND; blocks; blocks--, block += BLOCK_BYTES) {
        work += BLOCK_WORK;
        const lanes = crossTriangles(changetype<Block>(block), ray, limit, crossings);
        if (lanes && query.offer(changetype<Block>(block), lanes, crossings, ray, firstInstance, anyWillDo))
          found = true;
      }
    }
    if (anyWillDo && found) break;

    link = 0;
    while (top > bottom) {
      top -= ENTRY_BYTES;
      if (anyWillDo || load<f32>(top, 4) <= query.hit.distance) {
        link = load<usize>(top);
        break;
      }
    }
  } while (link);
  countWork(work);
  return found;
}

/**
 * The slab test for four of a node's children, `half` bytes into each plane. Stores where the ray enters them, and
 * returns a bit for each that it does. Distances are compared as integers, which is quicker, and orders them rightly
 * whenever one of the two is not negative.
 * @inline
 */
function crossBoxes(node: usize, half: u32, ray: Ray, limit: v128, distances: usize): u32 {
  const planes = node + half;
  const nearX = mul(sub(v128.load(planes + ray.nearX), ray.originX), ray.inverseX);
  const nearY = mul(sub(v128.load(planes + ray.nearY), ray.originY), ray.inverseY);
  const nearZ = mul(sub(v128.load(planes + ray.nearZ), ray.originZ), ray.inverseZ);
  const farX = mul(sub(v128.load(planes + (ray.nearX ^ PLANE_BYTES)), ray.originX), ray.inverseX);
  const farY = mul(sub(v128.load(planes + (ray.nearY ^ PLANE_BYTES)), ray.originY), ray.inverseY);
  const farZ = mul(sub(v128.load(planes + (ray.nearZ ^ PLANE_BYTES)), ray.originZ), ray.inverseZ);
  const enter = i32x4.max_s(i32x4.max_s(nearX, nearY), i32x4.max_s(nearZ, i32x4.splat(0)));
  const leave = i32x4.min_s(i32x4.min_s(farX, farY), i32x4.min_s(farZ, limit));
  v128.store(distances + half, enter);
  return i32x4.bitmask(i32x4.gt_s(i32x4.add(leave, i32x4.splat(SLACK_ULPS)), enter));
}

/**
 * Adds an entry to those from `floor` to `top`, keeping the nearest on top.
 * @inline
 */
function insert(floor: usize, top: usize, link: usize, distance: u32): void {
  let at = top;
  for (; at > floor && load<u32>(at - ENTRY_BYTES, 4) < distance; at -= ENTRY_BYTES) {
    store<u64>(at, load<u64>(at - ENTRY_BYTES));
  }
  store<u64>(at, (u64(distance) << 32) | u64(link));
}
