import {
  type AmbientLight,
  type DirectionalLight,
  type HemisphereLight,
  type Light,
  MathUtils,
  type Object3D,
  type PointLight,
  type RectAreaLight,
  type SpotLight,
  Vector3,
} from 'three';
import { isBlack, rgbOf } from '../color.js';
import type { Rgb } from '../flat-material.js';
import type { FlatLight, Vector } from '../flat-scene.js';
import type { LightingOptions, WarningListener } from '../options.js';
import { label } from '../warnings.js';
import { is } from './objects.js';
import type { Pose } from './pose.js';

/** An ambient or hemisphere light, as the radiance of the sky above and below a horizon. */
export interface AmbientSky {
  up: Vector;
  above: Rgb;
  below: Rgb;
}

export interface Lights {
  lights: FlatLight[];
  ambient: AmbientSky[];
}

export function flattenLights(
  sources: readonly Light[],
  pose: Pose,
  warn: WarningListener,
  options: LightingOptions = {},
): Lights {
  const { lights, ambient }: Lights = { lights: [], ambient: [] };

  const { lightStrength = 1 } = options;

  for (const source of sources) {
    const light = pose.of(source);
    const color = rgbOf(light.color, light.intensity * lightStrength);
    const position = pose.position(source).toArray();
    const { sunAngle, lightRadius, softFalloff, smoothEdge, round } = source.userData;
    const radius = options.lightRadius ?? sizeOf(source, lightRadius, warn);
    const ball = radius ? { radius, softFalloff } : {};
    const aimAt = (target: Object3D): Vector => direction(pose.position(target).sub(pose.position(source)), [0, -1, 0]);

    if (is<AmbientLight>(light, 'isAmbientLight') || is<HemisphereLight>(light, 'isHemisphereLight')) {
      // three gives these as irradiance, and an even sky's irradiance is π times its radiance.
      const { color: sky, groundColor: ground = sky, intensity } = light as Partial<HemisphereLight> & Light;
      const [above, below] = [sky, ground].map((each) => rgbOf(each, (intensity * lightStrength) / Math.PI));
      ambient.push({ up: direction(pose.position(source), [0, 1, 0]), above, below });
    } else if (is<DirectionalLight>(light, 'isDirectionalLight')) {
      const degrees = options.sunAngleDegrees ?? sizeOf(source, sunAngle, warn);
      const disk = degrees ? { angleRadians: MathUtils.degToRad(Math.min(degrees, 180)) } : {};
      if (!isBlack(color)) lights.push({ kind: 'directional', direction: aimAt(light.target), lux: color, ...disk });
    } else if (is<PointLight>(light, 'isPointLight')) {
      if (!isBlack(color)) lights.push({ kind: 'point', position, candela: color, ...falloff(light), ...ball });
    } else if (is<SpotLight>(light, 'isSpotLight')) {
      if (light.map) warn(`the map of ${label('light', light)} is not supported, and is ignored`);
      const cone = { innerConeRadians: light.angle * (1 - light.penumbra), outerConeRadians: light.angle, smoothEdge };
      if (!isBlack(color))
        lights.push({
          kind: 'spot',
          position,
          direction: aimAt(light.target),
          candela: color,
          ...cone,
          ...falloff(light),
          ...ball,
        });
    } else if (is<RectAreaLight>(light, 'isRectAreaLight')) {
      // Like three, this ignores scale. It shines down its own −z, which is x × −y.
      const axis = (column: number): Vector3 =>
        new Vector3().setFromMatrixColumn(pose.world(source), column).normalize();
      const [x, y, z] = [axis(0), axis(1), axis(2)];
      const handedness = Math.sign(x.clone().cross(y).dot(z));
      const halfU = x.multiplyScalar(light.width / 2).toArray();
      const halfV = y.multiplyScalar((-handedness * light.height) / 2).toArray();
      if (!isBlack(color))
        lights.push({ kind: 'rectangle', center: position, halfU, halfV, nits: color, isRound: round });
    } else {
      warn(`${label(source.type, source)} is not supported, and gives no light`);
    }
  }
  return { lights, ambient };
}

function sizeOf(light: Light, given: unknown, warn: WarningListener): number {
  if (Number.isFinite(given) && (given as number) >= 0) return given as number;
  if (given !== undefined)
    warn(`the size of ${label('light', light)} is ${given}, not a number from 0, and is ignored`);
  return 0;
}

function falloff({ distance, decay }: PointLight | SpotLight): { range: number; decay: number } {
  return { range: distance > 0 ? distance : Infinity, decay };
}

function direction(vector: Vector3, fallback: Vector): Vector {
  return vector.lengthSq() > 0 ? vector.normalize().toArray() : fallback;
}
