import { add, div, mul, splat, sub } from '../math/vector';
import { type Block, CORNER_BYTES } from './layout';
import { type Ray, uniform } from './ray';

/**
 * Woop, Benthin and Wald's watertight test (2013): two triangles work out the same number, to the bit, for the edge
 * that they share, so no ray slips between them. Returns a bit for each triangle crossed before `limit`, and
 * leaves the details in the ray.
 * @inline
 */
export function crossTriangles(block: Block, ray: Ray, limit: v128): u32 {
  const u = changetype<usize>(block) + ray.axisU;
  const v = changetype<usize>(block) + ray.axisV;
  const w = changetype<usize>(block) + ray.axisW;
  const originU = uniform(ray.originU);
  const originV = uniform(ray.originV);
  const originW = uniform(ray.originW);
  const shearU = uniform(ray.shearU);
  const shearV = uniform(ray.shearV);
  const aw = sub(v128.load(w), originW);
  const bw = sub(v128.load(w, CORNER_BYTES), originW);
  const cw = sub(v128.load(w, 2 * CORNER_BYTES), originW);
  const au = sub(sub(v128.load(u), originU), mul(shearU, aw));
  const bu = sub(sub(v128.load(u, CORNER_BYTES), originU), mul(shearU, bw));
  const cu = sub(sub(v128.load(u, 2 * CORNER_BYTES), originU), mul(shearU, cw));
  const av = sub(sub(v128.load(v), originV), mul(shearV, aw));
  const bv = sub(sub(v128.load(v, CORNER_BYTES), originV), mul(shearV, bw));
  const cv = sub(sub(v128.load(v, 2 * CORNER_BYTES), originV), mul(shearV, cw));

  const weights0 = sub(mul(bu, cv), mul(bv, cu));
  const weights1 = sub(mul(cu, av), mul(cv, au));
  const weights2 = sub(mul(au, bv), mul(av, bu));
  const least = f32x4.pmin(f32x4.pmin(weights0, weights1), weights2);
  const most = f32x4.pmax(f32x4.pmax(weights0, weights1), weights2);
  const inside = v128.or(f32x4.ge(least, splat(0)), f32x4.le(most, splat(0)));
  if (!i32x4.bitmask(inside)) return 0;

  const areas = add(add(weights0, weights1), weights2);
  const perArea = div(splat(1), areas);
  const depths = add(add(mul(weights0, aw), mul(weights1, bw)), mul(weights2, cw));
  const distances = mul(mul(depths, uniform(ray.inverseW)), perArea);
  ray.distances = distances;
  ray.weights0 = mul(weights0, perArea);
  ray.weights1 = mul(weights1, perArea);
  ray.weights2 = mul(weights2, perArea);
  ray.areas = areas;
  return i32x4.bitmask(v128.and(inside, v128.and(f32x4.gt(distances, splat(0)), f32x4.lt(distances, limit))));
}
