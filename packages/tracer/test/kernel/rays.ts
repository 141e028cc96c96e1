import type { NearestQuery, Query, ShadowQuery } from '../../kernel/bvh/query';
import { search } from '../../kernel/bvh/traverse';
import { vec3 } from '../../kernel/math/vector';
import { bindScratch, reserve, reserveBytes } from '../../kernel/memory';
import { bindPathState, PATH_STATE_BYTES } from '../../kernel/render/state';

export { bindInstances } from '../../kernel/geometry/instance';
export { bindMaterials } from '../../kernel/material';
export { takeWork } from '../../kernel/render/work';

let query = changetype<Query>(0);

export function start(scratch: usize, bytes: usize): void {
  bindScratch(scratch, bytes);
  bindPathState(reserveBytes(PATH_STATE_BYTES));
  query = reserve<Query>();
}

/** The distance to the nearest hit; Infinity for a miss. */
export function nearest(world: usize, x: f32, y: f32, z: f32, dx: f32, dy: f32, dz: f32): f32 {
  query.direction = vec3(dx, dy, dz);
  query.distance = f32.MAX_VALUE;
  return search<NearestQuery>(world, vec3(x, y, z), changetype<NearestQuery>(query)) ? query.distance : Infinity;
}

export function isBlocked(world: usize, x: f32, y: f32, z: f32, dx: f32, dy: f32, dz: f32, distance: f32): bool {
  query.direction = vec3(dx, dy, dz);
  query.distance = distance;
  return search<ShadowQuery>(world, vec3(x, y, z), changetype<ShadowQuery>(query));
}

export function hitTriangle(): u32 {
  return query.triangle.index;
}
