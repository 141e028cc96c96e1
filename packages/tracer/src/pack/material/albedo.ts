import { ALBEDO_TABLE_SIZE as SIZE } from '../../generated/layouts.js';
import { AZIMUTH_COSINES, Facets, POINTS } from './facets.js';

// The albedo tables that kernel/material/albedo-table.ts reads. They are integrated here, a row at a time and only
// where a scene's materials can reach them, since most scenes use a few roughnesses.

const ROW_FLOATS = 2 * SIZE;

const MIN_COSINE = 1e-3;
const MIN_SHEEN_ROUGHNESS = 3 / (SIZE - 1);

/** The least and greatest roughness that a material can have. */
export type RoughnessRange = readonly [least: number, greatest: number];
type Albedo = (cosine: number, roughness: number) => readonly [number, number];

/** A table whose rows are integrated when first asked for. */
export class AlbedoTable {
  private readonly albedo: Albedo;
  private readonly rows: Float32Array[] = [];

  constructor(albedo: Albedo) {
    this.albedo = albedo;
  }

  /** The table, with zeros in the rows that no range needs. */
  covering(ranges: readonly RoughnessRange[]): Float32Array {
    const table = new Float32Array(SIZE * ROW_FLOATS);
    for (const [least, greatest] of ranges) {
      // The margin allows for the kernel's rounding.
      const last = Math.min(SIZE - 1, Math.ceil(greatest * (SIZE - 1) + 0.01));
      for (let row = Math.max(0, Math.floor(least * (SIZE - 1) - 0.01)); row <= last; row++) {
        this.rows[row] ??= this.integrate(row / (SIZE - 1));
        table.set(this.rows[row], row * ROW_FLOATS);
      }
    }
    return table;
  }

  private integrate(roughness: number): Float32Array {
    const row = new Float32Array(ROW_FLOATS);
    for (let column = 0; column < SIZE; column++) {
      row.set(this.albedo(Math.max(MIN_COSINE, (column / (SIZE - 1)) ** 2), roughness), 2 * column);
    }
    return row;
  }
}

function schlickWeight(cosine: number): number {
  const m = 1 - cosine;
  return m * m * m * m * m;
}

/** The albedo per unit of reflectance at normal incidence, and per unit at grazing. */
function reflectionAlbedo(facets: Facets): [number, number] {
  let [total, perF90] = [0, 0];
  for (let point = 0; point < POINTS; point++) {
    const kept = facets.visit(point) * facets.reflects();
    total += kept;
    perF90 += kept * schlickWeight(facets.facing());
  }
  return [total - perF90, perF90];
}

export const GGX_ALBEDO = new AlbedoTable((cosine, roughness) => reflectionAlbedo(new Facets(cosine, roughness ** 2)));

/** For each of six even steps of anisotropy from 0 to 1, a table for a view across the stretch and one along it. */
export const ANISOTROPIC_ALBEDOS = [0, 0.2, 0.4, 0.6, 0.8, 1].flatMap((strength) => {
  if (strength === 0) return [GGX_ALBEDO, GGX_ALBEDO];
  const stretched = (roughness: number) => roughness ** 2 + (1 - roughness ** 2) * strength ** 2;
  return [
    new AlbedoTable((cosine, roughness) => reflectionAlbedo(new Facets(cosine, roughness ** 2, stretched(roughness)))),
    new AlbedoTable((cosine, roughness) => reflectionAlbedo(new Facets(cosine, stretched(roughness), roughness ** 2))),
  ];
});

/** Rough glass: the light that it reflects and refracts together, seen from outside and from inside. */
export function glassAlbedo(ior: number, f0: number, f90: number): AlbedoTable {
  const kept = (facets: Facets, eta: number) => {
    let sum = 0;
    for (let point = 0; point < POINTS; point++) {
      const share = facets.visit(point);
      const beyond = Math.sqrt(Math.max(0, 1 - (1 - facets.facing() ** 2) / (eta * eta)));
      const reflectance = beyond > 0 ? f0 + (f90 - f0) * schlickWeight(Math.min(facets.facing(), beyond)) : 1;
      sum += share * (reflectance * facets.reflects() + (1 - reflectance) * facets.refracts(eta, beyond));
    }
    return sum;
  };
  return new AlbedoTable((cosine, roughness) => {
    const facets = new Facets(cosine, roughness ** 2);
    return [kept(facets, ior), kept(facets, 1 / ior)];
  });
}

/** Smith's Λ for sheen's fibres, by Conty and Kulla's fit. */
function sheenShadowing(alpha: number): (cosine: number) => number {
  const mix = (rough: number, smooth: number) => rough + (smooth - rough) * (1 - alpha) ** 2;
  const [a, b, c] = [mix(21.5473, 25.3245), mix(3.82987, 3.32435), mix(0.19823, 0.16801)];
  const [d, e] = [mix(-1.9776, -1.27393), mix(-4.32054, -4.85967)];
  const fit = (x: number) => a / (1 + b * x ** c) + d * x + e;
  return (cosine) => Math.exp(cosine < 0.5 ? fit(cosine) : 2 * fit(0.5) - fit(1 - cosine));
}

/** White sheen: its albedo, and log Λ at a cosine of a half, which saves the kernel a power. */
export const SHEEN_ALBEDO = new AlbedoTable((cosine, roughness) => {
  const alpha = Math.max(MIN_SHEEN_ROUGHNESS, roughness) ** 2;
  const shadowing = sheenShadowing(alpha);
  const viewShadowing = shadowing(cosine);
  let sum = 0;
  for (let i = 0; i < POINTS; i++) {
    const t = (i + 0.5) / POINTS;
    const height = t * t;
    const between = cosine * height + Math.sqrt((1 - cosine * cosine) * (1 - height * height)) * AZIMUTH_COSINES[i];
    const sineSquared = Math.max(0, 1 - (cosine + height) ** 2 / (2 + 2 * between));
    sum += (2 * t * sineSquared ** (0.5 / alpha)) / (1 + viewShadowing + shadowing(height));
  }
  return [((2 + 1 / alpha) * sum) / (4 * cosine * POINTS), Math.log(shadowing(0.5))];
});

export function sheenRange([least, greatest]: RoughnessRange): RoughnessRange {
  return [Math.max(MIN_SHEEN_ROUGHNESS, least), Math.max(MIN_SHEEN_ROUGHNESS, greatest)];
}
