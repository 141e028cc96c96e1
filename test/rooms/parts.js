// What the rooms are made of. They differ in their openings, lamps, size and finish, and each is hard to light.
import { BoxGeometry, DataTexture, MeshStandardMaterial, RepeatWrapping, SphereGeometry, SRGBColorSpace } from 'three';
import { meshAt } from '../../scenes/parts/staging.js';

/** @typedef {import('../../scenes/parts/staging.js').Point} Point */
/** @typedef {import('three').Material} Material */

const THICKNESS = 0.15;

export const paint = (/** @type {string} */ color, roughness = 0.9) => new MeshStandardMaterial({ color, roughness });

/** @type {(material: Material, low: Point, high: Point) => import('three').Mesh} */
export function box(material, [left, bottom, back], [right, top, front]) {
  const geometry = new BoxGeometry(right - left, top - bottom, front - back);
  return meshAt(geometry, material, [(left + right) / 2, (bottom + top) / 2, (back + front) / 2]);
}

/** @type {(light: number[], dark: number[], repeats: number, roughness: number) => Material} */
export function chequer(light, dark, repeats, roughness) {
  const map = new DataTexture(new Uint8Array([light, dark, dark, light].flatMap((rgb) => [...rgb, 255])), 2, 2);
  map.repeat.set(repeats, repeats);
  Object.assign(map, { colorSpace: SRGBColorSpace, wrapS: RepeatWrapping, wrapT: RepeatWrapping });
  return new MeshStandardMaterial({ map, roughness });
}

/**
 * A box less a hole, as up to six boxes.
 * @type {(material: Material, low: Point, high: Point, hole?: Point[]) => import('three').Mesh[]}
 */
export function pierced(material, low, high, hole) {
  if (!hole || [0, 1, 2].some((axis) => hole[0][axis] >= high[axis] || hole[1][axis] <= low[axis]))
    return [box(material, low, high)];
  const [from, to] = /** @type {Point[]} */ ([[...low], [...high]]);
  const replace = (/** @type {Point} */ point, /** @type {number} */ axis, /** @type {number} */ value) =>
    /** @type {Point} */ (point.map((each, index) => (index === axis ? value : each)));
  const boxes = [];
  for (const axis of [0, 1, 2]) {
    if (hole[0][axis] > from[axis]) boxes.push(box(material, from, replace(to, axis, hole[0][axis])));
    if (hole[1][axis] < to[axis]) boxes.push(box(material, replace(from, axis, hole[1][axis]), to));
    [from[axis], to[axis]] = [Math.max(from[axis], hole[0][axis]), Math.min(to[axis], hole[1][axis])];
  }
  return boxes;
}

/**
 * A floor, a ceiling and four walls about the y axis, with an opening wherever they meet `hole`.
 * @type {(walls: Material, floor: Material, size: Point, hole?: Point[]) => import('three').Mesh[]}
 */
export function shell(walls, floor, [width, height, depth], hole) {
  const [x, z, t] = [width / 2, depth / 2, THICKNESS];
  return [
    box(floor, [-x - t, -t, -z - t], [x + t, 0, z + t]),
    ...pierced(walls, [-x - t, height, -z - t], [x + t, height + t, z + t], hole),
    ...pierced(walls, [-x - t, 0, -z - t], [-x, height, z + t], hole),
    ...pierced(walls, [x, 0, -z - t], [x + t, height, z + t], hole),
    ...pierced(walls, [-x, 0, -z - t], [x, height, -z], hole),
    ...pierced(walls, [-x, 0, z], [x, height, z + t], hole),
  ];
}

/** @type {(x: number, z: number) => import('three').Mesh[]} A table with a brass ball on it, and a cupboard. */
export function furniture(x, z) {
  const wood = paint('#8a5a34', 0.45);
  const brass = new MeshStandardMaterial({ color: '#e0b860', metalness: 1, roughness: 0.3 });
  return [
    box(wood, [x - 0.7, 0.7, z - 0.45], [x + 0.7, 0.75, z + 0.45]),
    ...[-0.6, 0.45].map((side) => box(wood, [x + side, 0, z - 0.3], [x + side + 0.15, 0.7, z + 0.3])),
    meshAt(new SphereGeometry(0.18, 24, 12), brass, [x, 0.93, z]),
    box(paint('#4f7f8f', 0.6), [x + 1, 0, z - 1], [x + 1.6, 1.7, z - 0.5]),
  ];
}
