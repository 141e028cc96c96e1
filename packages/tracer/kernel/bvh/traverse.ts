import { geometryRoot, type Instance, instanceAt } from '../geometry/instance';
import { splat } from '../math/vector';
import { blockAt, childLink, holdBlock, keepBlock, nodeAt } from '../paging/links';
import { advanceEpoch } from '../paging/table';
import { state } from '../render/state';
import { BLOCK_WORK, countWork, INSTANCE_WORK, NODE_WORK } from '../render/work';
import { crossBoxes } from './boxes';
import { LINK_KIND, Link } from './layout';
import { type Query, ShadowQuery } from './query';
import { type Ray, uniform } from './ray';
import { linkAt, openStack, popWithin, pushChildren } from './stack';
import { crossTriangles } from './triangles';

/**
 * Whether any triangle under `root` counts for the query.
 * @inline
 */
export function search<Q extends Query>(root: usize, origin: v128, query: Q): bool {
  const ray = state.worldRay;
  advanceEpoch();
  ray.aim(origin, query.direction);
  ray.firstInstance = changetype<usize>(instanceAt(0));
  return traverse<Q>(root, ray, query, state.stack);
}

function searchInstance<Q extends Query>(instance: Instance, query: Q, top: usize): bool {
  const ray = state.objectRay;
  ray.aim(instance.pointToObject(state.worldRay.origin), instance.toObject.times(query.direction));
  ray.firstInstance = changetype<usize>(instance);
  countWork(INSTANCE_WORK);
  return traverse<Q>(geometryRoot(instance), ray, query, top);
}

/** The stack is in use below `bottom`. */
function traverse<Q extends Query>(root: usize, ray: Ray, query: Q, bottom: usize): bool {
  const anyWillDo: bool = query instanceof ShadowQuery;
  let top = openStack(bottom);
  let link = root;
  let found: bool = false;
  let work: u32 = 0;
  while (true) {
    const limit = splat(query.distance);
    if (!(link & LINK_KIND)) {
      // Read once here, these stay in registers down to the next leaf.
      const originX = uniform(ray.originX);
      const originY = uniform(ray.originY);
      const originZ = uniform(ray.originZ);
      const inverseX = uniform(ray.inverseX);
      const inverseY = uniform(ray.inverseY);
      const inverseZ = uniform(ray.inverseZ);
      const slack = uniform(ray.slack);
      do {
        work += NODE_WORK;
        const node = nodeAt(link);
        const children = crossBoxes(node, ray, originX, originY, originZ, inverseX, inverseY, inverseZ, slack, limit);
        if (popcnt(children) === 1) {
          link = childLink(link, node, ctz(children));
        } else {
          top = children ? pushChildren(top, link, node, children, ray, anyWillDo) : popWithin(top, limit, anyWillDo);
          link = linkAt(top);
        }
      } while (!(link & LINK_KIND));
    }

    if (link & Link.Block) {
      work += BLOCK_WORK;
      const block = blockAt(link);
      const lanes = crossTriangles(block, ray, limit);
      if (lanes) {
        if (query.offer(holdBlock(block), lanes, ray, anyWillDo)) {
          found = true;
          if (!anyWillDo) keepBlock();
        }
      }
    } else if (link & Link.Instance) {
      if (searchInstance<Q>(changetype<Instance>(link - Link.Instance), query, top)) found = true;
    } else {
      break;
    }
    if (anyWillDo && found) break;
    top = popWithin(top, splat(query.distance), anyWillDo);
    link = linkAt(top);
  }
  countWork(work);
  return found;
}
