// The automatic camera, in upright space.
import type { FlatCamera } from '../flat-scene.js';
import type { CameraSetup } from './camera-setup.js';
import type { Extent } from './extent.js';
import { Matrix4, Vector3 } from './math.js';
import { uprightToScene } from './up-axis.js';

export type Lens = Pick<FlatCamera, 'projection' | 'halfHeight'>;

/** A model this much thinner one way than the others is a panel or a floor plan. */
const FLATNESS = 0.25;
/** The share of the largest side of its bounds that a model must leave open to have a front there. */
const OPENNESS = 0.4;
/** Each step visits the model's outline twice. */
const CENTRING_STEPS = 2;

/**
 * Where to stand, seen from the model: a three-quarter view of glTF's front, +z. A panel or an open box is faced more
 * squarely, from the side that it faces, and a floor plan from higher up.
 */
export function defaultViewpoint({ shape, up }: CameraSetup): Vector3 {
  const toUpright = uprightToScene(up).transpose();
  const facing = new Vector3(...shape.facing).applyMatrix4(toUpright);
  const diagonal = new Vector3(...shape.bounds.max).sub(new Vector3(...shape.bounds.min)).applyMatrix4(toUpright);
  const [x, y, z] = diagonal.toArray().map(Math.abs);
  const headOn = new Vector3(0.15, 0.12, 1).normalize();
  const turnedTo = (quarterTurns: number): Vector3 =>
    headOn.applyAxisAngle(new Vector3(0, 1, 0), (quarterTurns * Math.PI) / 2);
  const opening = OPENNESS * Math.max(x * y, y * z, z * x);
  if (Math.abs(facing.z) > Math.max(opening, Math.abs(facing.x), Math.abs(facing.y)))
    return turnedTo(facing.z > 0 ? 0 : 2);
  if (Math.abs(facing.x) > Math.max(opening, Math.abs(facing.y))) return turnedTo(Math.sign(facing.x));
  if (z < FLATNESS * Math.max(x, y) && z <= Math.min(x, y)) return headOn;
  if (y < FLATNESS * Math.min(x, z)) return new Vector3(0.4, 1, 1).normalize();
  return new Vector3(0.6, 0.42, 1).normalize();
}

/** Camera to world for a camera at `eye` that faces `target`, upright. */
export function lookingAt(eye: Vector3, target: Vector3): Matrix4 {
  const isVertical = eye.x === target.x && eye.z === target.z;
  const up = isVertical ? new Vector3(0, 0, Math.sign(target.y - eye.y)) : new Vector3(0, 1, 0);
  return new Matrix4().lookAt(eye, target, up).setPosition(eye);
}

/**
 * The closest view from the direction `back` that shows the whole shape, with `target` in the middle if one is given.
 * The shape fills `fill` of the width or the height. An orthographic lens is resized to fit; a perspective one is moved.
 */
export function fitView(
  extent: Extent,
  back: Vector3,
  lens: Lens,
  { aspect, fill }: { aspect: number; fill: number },
  target?: Vector3,
): { matrix: Matrix4; halfHeight: number } {
  const matrix = lookingAt(back, new Vector3());
  const slope = lens.projection === 'perspective' ? fill * lens.halfHeight : 0;
  const [nearest, farthest] = [extent(back), -extent(back.clone().negate())];

  const sides = [aspect, 1].map((width, column) => {
    const axis = new Vector3().setFromMatrixColumn(matrix, column);
    const fit = (at: number): Wedge => wedgeAround(extent, back, axis, at, target);
    return { axis, width, fit, widest: fit(slope * width) };
  });
  const reach = Math.max(...sides.map(({ widest, width }) => widest.reach / width));
  const depth = nearest - farthest;
  const distance = slope > 0 ? Math.max(reach / slope, nearest + depth / 10) : nearest + Math.max(depth, reach);
  const eye = back.clone().multiplyScalar(distance);
  for (const { axis, fit, widest } of sides) {
    eye.addScaledVector(axis, slope > 0 && !target ? middleFrom(distance, widest, fit) : widest.middle);
  }
  return { matrix: matrix.setPosition(eye), halfHeight: slope > 0 ? lens.halfHeight : reach / fill || 1 };
}

/** Two opposite frustum planes that touch the shape. They meet at `middle` across, and `reach / slope` back. */
interface Wedge {
  slope: number;
  middle: number;
  reach: number;
}

function wedgeAround(extent: Extent, back: Vector3, axis: Vector3, slope: number, target?: Vector3): Wedge {
  const [high, low] = [1, -1].map((sign) => extent(axis.clone().multiplyScalar(sign).addScaledVector(back, slope)));
  const middle = target ? target.dot(axis) : (high - low) / 2;
  return { slope, middle, reach: Math.max(high - middle, low + middle) };
}

/**
 * Where the shape looks centred from `distance`. On the axis that has room to spare, that is the middle of a narrower
 * wedge, the one whose planes meet there. False position finds it from the wide side, so the shape always fits.
 */
function middleFrom(distance: number, widest: Wedge, fit: (slope: number) => Wedge): number {
  const slackOf = ({ slope, reach }: Wedge): number => slope * distance - reach;
  let parallel: Wedge | undefined;
  let wedge = widest;
  for (let step = 0; step < CENTRING_STEPS && slackOf(wedge) > 0; step++) {
    parallel ??= fit(0);
    wedge = fit((wedge.slope * parallel.reach) / (parallel.reach + slackOf(wedge)));
  }
  return wedge.middle;
}
