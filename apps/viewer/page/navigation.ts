import type { Pose, Vector, ViewStatus } from '../src/protocol.js';
import { distanceOf, dolly, orbit, slide, turn } from './camera.js';
import { byId } from './dom.js';
import type { Flight } from './flight-keys.js';

/** A drag over the picture's height takes the camera this far around. */
const ORBIT_RADIANS = Math.PI;
const TURN_RADIANS_PER_SECOND = 1.2;
/** Flying covers this share of the distance in focus each second, which suits a room and a landscape alike. */
const FLIGHT_SPEED = 0.5;
/** As shares of the scene's size. */
const MIN_FLIGHT_SPEED = 0.01;
const MIN_DISTANCE = 1e-4;
const MAX_DISTANCE = 1e3;

/** Where each gesture takes the camera. Orbiting circles a subject; flying looks around from where the camera stands. */
export class Navigation {
  private readonly flying = byId<HTMLInputElement>('fly');
  /** With +y up, whichever way the scene stands. */
  private pose: Pose;
  private readonly isZUp: boolean;
  private readonly halfHeight: number;
  private readonly extent: number;

  constructor({ settings: { lookFrom, lookAt, fov }, extent, up }: ViewStatus) {
    this.isZUp = up === 'z';
    this.pose = this.turned({ lookFrom, lookAt }, 1);
    this.halfHeight = Math.tan((fov * Math.PI) / 360);
    this.extent = extent || distanceOf(this.pose);
  }

  /** In heights of the picture, right and down. The scene follows the pointer. */
  drag(x: number, y: number): Pose {
    const radians = 2 * this.halfHeight;
    if (this.flying.checked) return this.moveTo(turn(this.pose, -x * radians, y * radians));
    return this.moveTo(orbit(this.pose, x * ORBIT_RADIANS, -y * ORBIT_RADIANS));
  }

  panAndZoom(x: number, y: number, zoom: number): Pose {
    const distance = distanceOf(this.pose);
    const height = 2 * this.halfHeight * distance;
    const ahead = this.flying.checked ? Math.log(zoom) * this.speed : 0;
    const panned = slide(this.pose, [-x * height, y * height, ahead]);
    if (this.flying.checked) return this.moveTo(panned);
    const zoomed = Math.max(MIN_DISTANCE * this.extent, Math.min(distance / zoom, MAX_DISTANCE * this.extent));
    return this.moveTo(dolly(panned, zoomed));
  }

  fly({ move, yaw, pitch }: Flight): Pose {
    // Orbiting from inside a room would take the camera through its walls.
    if (move.some(Boolean)) this.flying.checked = true;
    const [turning, sign] = this.flying.checked ? [turn, 1] : [orbit, -1];
    const radians = sign * TURN_RADIANS_PER_SECOND;
    const turned = turning(this.pose, yaw * radians, pitch * radians);
    return this.moveTo(slide(turned, move.map((seconds) => seconds * this.speed) as Vector));
  }

  private get speed(): number {
    return Math.max(FLIGHT_SPEED * distanceOf(this.pose), MIN_FLIGHT_SPEED * this.extent);
  }

  private moveTo(pose: Pose): Pose {
    this.pose = pose;
    return this.turned(pose, -1);
  }

  /** A quarter turn about x, from z up to y up or back. */
  private turned({ lookFrom, lookAt }: Pose, way: 1 | -1): Pose {
    const turn = ([x, y, z]: Vector): Vector => (this.isZUp ? [x, way * z, -way * y] : [x, y, z]);
    return { lookFrom: turn(lookFrom), lookAt: turn(lookAt) };
  }
}
