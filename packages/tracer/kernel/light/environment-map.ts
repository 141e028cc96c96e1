import { atan2x4, sinTurns4 } from '../math/functions';
import { clamp, INV_PI, maxf, ONE_MINUS_EPSILON, PI, square } from '../math/scalar';
import { add, clamp4, getW, getX, getY, getZ, mul, splat, sub, vec3 } from '../math/vector';
import { loadUnaligned } from '../memory';
import { blend, Wrapping } from '../texture/bilinear';
import { gridsDensity, sampleGrids } from './grid';
import type { LightSample } from './sample';

const TEXEL_BYTES = 12;
/** Normals fall into this many sectors, squared, of an octahedral map. One more sector stands for no normal. */
export const SECTOR_SIDE = 12;
/** The solid angle of a patch of the map is its area, times this, times the sine of its angle from the pole. */
const MAP_TO_SPHERE: f32 = 2 * PI * PI;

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
function sectorOf(normal: v128): u32 {
  const size = f32x4.abs(normal);
  const sum = getX(size) + getY(size) + getZ(size);
  if (sum === 0) return SECTOR_SIDE * SECTOR_SIDE;
  // The lower half of the octahedron unfolds into the square's corners.
  const fold = maxf(0, -getY(normal));
  const x = copysign<f32>(getX(size) + fold, getX(normal)) / sum;
  const z = copysign<f32>(getZ(size) + fold, getZ(normal)) / sum;
  return sectorIndex(z) * SECTOR_SIDE + sectorIndex(x);
}

/**
 * An equirectangular image, and for each sector of normals a density that follows its radiance times the cosine, so
 * that few samples fall below a surface's horizon. Directions are in the map's own space.
 * src/pack/light/map.ts writes it.
 */
@unmanaged
export class EnvironmentMap extends Wrapping {
  /** (width, height, width, height). */
  size: v128;
  rowBytes: u32;
  /** Offsets from here: an irradiance for each sector; the grids, which start with one for each sector; rgb floats. */
  irradiances: u32;
  grids: u32;
  texels: u32;

  /** @inline */
  radiance(direction: v128): v128 {
    return this.radianceAt(pointOnMap(direction));
  }

  /** The map as a flat picture, at a place from −1 to 1, rightwards and upwards. Its edges do not wrap. */
  pictureAt(place: v128): v128 {
    const halfTexel = f32x4.div(splat(0.5), this.size);
    return this.radianceAt(
      clamp4(add(mul(place, vec3(0.5, -0.5, 0)), splat(0.5)), halfTexel, sub(splat(1), halfTexel)),
    );
  }

  /** What sampling the map would bring with nothing in the way, roughly. */
  irradiance(normal: v128): f32 {
    return load<f32>(this.at(this.irradiances) + (sectorOf(normal) << 2));
  }

  /** Fills in the sample's direction, radiance and density. */
  sample(sample: LightSample, normal: v128, u: f32, v: f32): bool {
    const point = sampleGrids(this.at(this.grids), sectorOf(normal), u, v);
    // The cosine and sine of the azimuth, then those of the angle from the pole.
    const turns = mul(v128.shuffle<f32>(point, point, 0, 0, 1, 1), f32x4(1, 1, 0.5, 0.5));
    const circles = sinTurns4(add(turns, f32x4(-0.25, -0.5, 0.25, 0)));
    const sine = getW(circles);
    if (!(sine > 0)) return false;
    sample.direction = vec3(getX(circles) * sine, getZ(circles), getY(circles) * sine);
    sample.radiance = this.radianceAt(point);
    sample.pdf = getZ(point) / (MAP_TO_SPHERE * sine);
    return true;
  }

  pdf(direction: v128, normal: v128): f32 {
    const sine = sineFromPole(direction);
    if (!(sine > 0)) return 0;
    return gridsDensity(this.at(this.grids), sectorOf(normal), pointOnMap(direction)) / (MAP_TO_SPHERE * sine);
  }

  /** @inline */
  private radianceAt(point: v128): v128 {
    const position = sub(mul(v128.shuffle<f32>(point, point, 0, 1, 0, 1), this.size), splat(0.5));
    const corner = f32x4.floor(position);
    const indices = this.indices(corner);
    const left = i32x4.extract_lane(indices, 0) * TEXEL_BYTES;
    const right = i32x4.extract_lane(indices, 2) * TEXEL_BYTES;
    const top = this.at(this.texels) + i32x4.extract_lane(indices, 1) * this.rowBytes;
    const bottom = this.at(this.texels) + i32x4.extract_lane(indices, 3) * this.rowBytes;
    const topLeft = loadUnaligned(top + left);
    return blend(
      topLeft,
      loadUnaligned(top + right),
      loadUnaligned(bottom + left),
      loadUnaligned(bottom + right),
      sub(position, corner),
    );
  }

  /** @inline */
  private at(offset: u32): usize {
    return changetype<usize>(this) + offset;
  }
}
