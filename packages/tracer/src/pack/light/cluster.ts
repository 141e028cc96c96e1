import type { Vector } from '@rayfabric/scene';

/** What the light tree knows of one light, or of several together. kernel/light/tree-node.ts explains the fields. */
export interface Cluster {
  low: Vector;
  high: Vector;
  axis: Vector;
  spread: number;
  frontPower: number;
  backPower: number;
}

/** A light to be put in the tree. */
export interface TreeLight extends Cluster {
  /** The offset of its record, with its kind in the low bits. */
  link: number;
}

export const minus = (a: Vector, b: Vector): Vector => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
export const plus = (a: Vector, b: Vector): Vector => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
export const times = (v: Vector, factor: number): Vector => [v[0] * factor, v[1] * factor, v[2] * factor];
export const dot = (a: Vector, b: Vector): number => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const length = (v: Vector): number => Math.sqrt(dot(v, v));
export const mean = (v: Vector): number => (v[0] + v[1] + v[2]) / 3;

export function cross(a: Vector, b: Vector): Vector {
  return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
}

export function lower(a: Vector, b: Vector): Vector {
  return [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.min(a[2], b[2])];
}

export function upper(a: Vector, b: Vector): Vector {
  return [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.max(a[2], b[2])];
}

export function merge(parts: readonly Cluster[]): Cluster {
  let { low, high } = parts[0];
  let weightedAxis: Vector = [0, 0, 0];
  let frontPower = 0;
  let backPower = 0;
  for (const part of parts) {
    low = lower(low, part.low);
    high = upper(high, part.high);
    weightedAxis = plus(weightedAxis, times(part.axis, part.frontPower + part.backPower));
    frontPower += part.frontPower;
    backPower += part.backPower;
  }
  const axis = times(weightedAxis, 1 / (frontPower + backPower));
  let spread = 0;
  for (const part of parts) spread = Math.max(spread, part.spread + length(minus(part.axis, axis)));
  return { low, high, axis, spread: Math.min(spread, 1 + length(axis)), frontPower, backPower };
}
