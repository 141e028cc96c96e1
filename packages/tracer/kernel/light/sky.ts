import { atan2x4, sinTurns4 } from '../math/functions';
import { clamp, INV_PI, maxf, ONE_MINUS_EPSILON, PI, square } from '../math/scalar';
import {
  add,
  average,
  clamp4,
  dot,
  dotEach,
  getW,
  getX,
  getY,
  getZ,
  lengthSquared,
  mul,
  normalizeOr,
  splat,
  splatX,
  splatY,
  splatZ,
  sub,
  vec3,
} from '../math/vector';
import { directionAtHeight } from '../math/warp';
import { blend, Wrapping } from '../texture/bilinear';
import { gridsDensity, sampleGrids } from './grid';
import { mapAddress } from './lights';
import type { LightSample } from './sample';

const TEXEL_BYTES = 12;
/** Normals fall into this many sectors, squared, of an octahedral map. One more sector stands for no normal. */
const SECTOR_SIDE = 12;
/** The solid angle of a patch of the map is its area, times this, times the sine of its angle from the pole. */
const MAP_TO_SPHERE: f32 = 2 * PI * PI;

/**
 * An equirectangular image, and for each sector of normals a density that follows its radiance times the cosine, so
 * that few samples fall below a surface's horizon. src/pack/light-map.ts writes it.
 */
@unmanaged
class EnvironmentMap extends Wrapping {
  /** (width, height, width, height). */
  size: v128;
  rowBytes: u32;
  /** Offsets from here: an irradiance for each sector; the grids, which start with one for each sector; rgb floats. */
  irradiances: u32;
  grids: u32;
  texels: u32;

  /** @inline */
  radianceAt(point: v128): v128 {
    const position = sub(mul(v128.shuffle<f32>(point, point, 0, 1, 0, 1), this.size), splat(0.5));
    const corner = f32x4.floor(position);
    const indices = this.indices(corner);
    const left = i32x4.extract_lane(indices, 0) * TEXEL_BYTES;
    const right = i32x4.extract_lane(indices, 2) * TEXEL_BYTES;
    const top = this.at(this.texels) + i32x4.extract_lane(indices, 1) * this.rowBytes;
    const bottom = this.at(this.texels) + i32x4.extract_lane(indices, 3) * this.rowBytes;
    const topLeft = v128.load(top + left);
    return blend(
      topLeft,
      v128.load(top + right),
      v128.load(bottom + left),
      v128.load(bottom + right),
      sub(position, corner),
    );
  }

  /** @inline */
  at(offset: u32): usize {
    return changetype<usize>(this) + offset;
  }
}

/** @inline */
function sineFromPole(direction: v128): f32 {
  return Mathf.sqrt(square(getX(direction)) + square(getZ(direction)));
}

/**
 * Where a direction in the map's own space falls on it, from 0 to 1.
 * @inline
 */
function pointOnMap(direction: v128): v128 {
  const angles = atan2x4(vec3(getZ(direction), sineFromPole(direction), 0), direction);
  return clamp4(add(mul(angles, vec3(INV_PI / 2, INV_PI, 0)), vec3(0.5, 0, 0)), splat(0), splat(ONE_MINUS_EPSILON));
}

/** @inline */
function sectorIndex(coordinate: f32): u32 {
  return <u32>(<i32>clamp((coordinate + 1) * <f32>(SECTOR_SIDE / 2), 0, <f32>(SECTOR_SIDE - 1)));
}

/** @inline */
function evenPdf(direction: v128, normal: v128): f32 {
  return lengthSquared(normal) > 0 ? maxf(0, dot(direction, normal)) * INV_PI : INV_PI / 4;
}

/** Radiance from infinity: a colour, times a map if there is one. src/pack/light.ts writes it. */
@unmanaged
export class Sky {
  private color: v128;
  /** The columns of the rotation from the world to the map. */
  private x: v128;
  private y: v128;
  private z: v128;
  /** −1 for none. */
  private mapIndex: i32;

  radiance(direction: v128): v128 {
    return this.mapIndex < 0 ? this.color : mul(this.color, this.map.radianceAt(pointOnMap(this.toMap(direction))));
  }

  /** What sampling the map would bring with nothing in the way, roughly. */
  irradiance(normal: v128): f32 {
    return average(this.color) * load<f32>(this.map.at(this.map.irradiances) + (this.sectorOf(normal) << 2));
  }

  /** @inline */
  sample(sample: LightSample, normal: v128, u: f32, v: f32): bool {
    sample.distance = Infinity;
    sample.hittable = true;
    if (this.mapIndex >= 0) return this.sampleMap(sample, normal, u, v);
    // A unit normal plus a uniform direction has a cosine density. A zero normal leaves the direction uniform.
    sample.direction = normalizeOr(add(normal, directionAtHeight(1 - 2 * u, v)), normal);
    sample.radiance = this.color;
    sample.pdf = evenPdf(sample.direction, normal);
    return true;
  }

  /** @inline */
  pdf(direction: v128, normal: v128): f32 {
    return this.mapIndex < 0 ? evenPdf(direction, normal) : this.mapPdf(direction, normal);
  }

  private sampleMap(sample: LightSample, normal: v128, u: f32, v: f32): bool {
    const map = this.map;
    const point = sampleGrids(map.at(map.grids), this.sectorOf(normal), u, v);
    // The cosine and sine of the azimuth, then those of the angle from the pole.
    const turns = mul(v128.shuffle<f32>(point, point, 0, 0, 1, 1), f32x4(1, 1, 0.5, 0.5));
    const circles = sinTurns4(add(turns, f32x4(-0.25, -0.5, 0.25, 0)));
    const sine = getW(circles);
    if (!(sine > 0)) return false;
    const direction = vec3(getX(circles) * sine, getZ(circles), getY(circles) * sine);
    sample.direction = dotEach(direction, this.x, this.y, this.z);
    sample.radiance = mul(this.color, map.radianceAt(point));
    sample.pdf = getZ(point) / (MAP_TO_SPHERE * sine);
    return true;
  }

  private mapPdf(direction: v128, normal: v128): f32 {
    const turned = this.toMap(direction);
    const sine = sineFromPole(turned);
    if (!(sine > 0)) return 0;
    return (
      gridsDensity(this.map.at(this.map.grids), this.sectorOf(normal), pointOnMap(turned)) / (MAP_TO_SPHERE * sine)
    );
  }

  /** @inline */
  private get map(): EnvironmentMap {
    return changetype<EnvironmentMap>(mapAddress(this.mapIndex));
  }

  /** @inline */
  private toMap(v: v128): v128 {
    return add(add(mul(this.x, splatX(v)), mul(this.y, splatY(v))), mul(this.z, splatZ(v)));
  }

  /** @inline */
  private sectorOf(normal: v128): u32 {
    const turned = this.toMap(normal);
    const size = f32x4.abs(turned);
    const sum = getX(size) + getY(size) + getZ(size);
    if (sum === 0) return SECTOR_SIDE * SECTOR_SIDE;
    // The lower half of the octahedron unfolds into the square's corners.
    const fold = f32x4.pmax(splat(0), f32x4.neg(splatY(turned)));
    const x = copysign<f32>(getX(size) + getX(fold), getX(turned)) / sum;
    const z = copysign<f32>(getZ(size) + getX(fold), getZ(turned)) / sum;
    return sectorIndex(z) * SECTOR_SIDE + sectorIndex(x);
  }
}
