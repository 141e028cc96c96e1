// Moves of an upright camera, with +y up. Angles are in radians; right and up are the picture's.
import type { Pose, Vector } from '../src/protocol.js';

/** Short of straight up or down, where an upright camera has no right. */
const MAX_PITCH = Math.PI / 2 - 0.01;

const add = (a: Vector, b: Vector, scale: number): Vector => a.map((value, i) => value + scale * b[i]) as Vector;

export function distanceOf({ lookFrom, lookAt }: Pose): number {
  return Math.hypot(...add(lookAt, lookFrom, -1));
}

/** The camera's axes once it has turned to the right by `yaw`, and upwards by `pitch`. */
function axesOf({ lookFrom, lookAt }: Pose, yaw = 0, pitch = 0): Record<'right' | 'up' | 'forward', Vector> {
  const [x, y, z] = add(lookAt, lookFrom, -1);
  const heading = (x || z ? Math.atan2(x, -z) : 0) + yaw;
  const elevation = Math.max(-MAX_PITCH, Math.min(Math.atan2(y, Math.hypot(x, z)) + pitch, MAX_PITCH));
  const [sinH, cosH, sinE, cosE] = [Math.sin(heading), Math.cos(heading), Math.sin(elevation), Math.cos(elevation)];
  return {
    right: [cosH, 0, sinH],
    up: [-sinH * sinE, cosE, cosH * sinE],
    forward: [sinH * cosE, sinE, -cosH * cosE],
  };
}

/** Turns the camera, and carries it around what it looks at. */
export function orbit(pose: Pose, yaw: number, pitch: number): Pose {
  return { lookAt: pose.lookAt, lookFrom: add(pose.lookAt, axesOf(pose, yaw, pitch).forward, -distanceOf(pose)) };
}

/** Turns the camera where it stands. */
export function turn(pose: Pose, yaw: number, pitch: number): Pose {
  return { lookFrom: pose.lookFrom, lookAt: add(pose.lookFrom, axesOf(pose, yaw, pitch).forward, distanceOf(pose)) };
}

/** Puts the camera at this distance from what it looks at. */
export function dolly(pose: Pose, distance: number): Pose {
  return { lookAt: pose.lookAt, lookFrom: add(pose.lookAt, axesOf(pose).forward, -distance) };
}

/** Moves the camera and what it looks at along its own axes, in scene units. */
export function slide(pose: Pose, [right, up, forward]: Vector): Pose {
  const axes = axesOf(pose);
  const moved = (point: Vector): Vector => add(add(add(point, axes.right, right), axes.up, up), axes.forward, forward);
  return { lookFrom: moved(pose.lookFrom), lookAt: moved(pose.lookAt) };
}
