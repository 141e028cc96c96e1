import type { FlatLight, Rgb, Vector } from '@rayfabric/scene';
import { LightKind, type PunctualLightFields } from '../../generated/layouts.js';
import { length, mean, minus, plus, type TreeLight, times } from './cluster.js';

export type PunctualLight = Exclude<FlatLight, { kind: 'rectangle' }>;
export type PositionedLight = Exclude<PunctualLight, { kind: 'directional' }>;

function intensityOf(light: PunctualLight): Rgb {
  return light.kind === 'directional' ? light.lux : light.candela;
}

/** A light that points nowhere would make every choice of light NaN. */
export function shines(light: PunctualLight): boolean {
  return mean(intensityOf(light)) > 0 && axisOf(light).every(Number.isFinite);
}

function axisOf(light: PunctualLight): Vector {
  return light.kind === 'point' ? [0, 0, 0] : times(light.direction, 1 / length(light.direction));
}

/** For a directional light, the sine of its angular radius. */
export function radiusOf(light: PunctualLight): number {
  return light.kind === 'directional' ? Math.sin((light.angleRadians ?? 0) / 2) : (light.radius ?? 0);
}

export function punctualFields(light: PunctualLight, origin: Vector, hittable: boolean): PunctualLightFields {
  const positioned = light.kind === 'directional' ? undefined : light;
  const outer = light.kind === 'spot' ? Math.cos(light.outerConeRadians) : 0;
  const slope = light.kind === 'spot' ? 1 / Math.max(1e-5, Math.cos(light.innerConeRadians) - outer) : 0;
  return {
    position: minus(positioned?.position ?? origin, origin),
    axis: axisOf(light),
    intensity: intensityOf(light),
    coneSlope: slope,
    coneOffset: light.kind === 'spot' ? -outer * slope : 1,
    inverseRangeSquared: positioned ? positioned.range ** -2 : 0,
    decay: positioned?.decay ?? 0,
    radius: radiusOf(light),
    isDirectional: !positioned,
    isDisk: Boolean(positioned?.softFalloff),
    hasSmoothEdge: light.kind === 'spot' && Boolean(light.smoothEdge),
    hittable,
  };
}

/** A spot shines like a flat emitter, and a point like a ball, which shows each viewer a quarter of its area. */
export function punctualInTree(light: PositionedLight, origin: Vector, offset: number): TreeLight {
  const position = minus(light.position, origin);
  const isFlat = light.kind === 'spot' && light.outerConeRadians <= Math.PI / 2;
  const reach = times([1, 1, 1], radiusOf(light));
  return {
    low: minus(position, reach),
    high: plus(position, reach),
    axis: isFlat ? axisOf(light) : [0, 0, 0],
    spread: isFlat ? 0 : 1,
    frontPower: mean(light.candela) * (isFlat ? 1 : 4),
    backPower: 0,
    link: offset | LightKind.Punctual,
  };
}
