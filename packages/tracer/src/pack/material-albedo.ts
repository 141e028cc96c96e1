// The albedo tables that kernel/material/albedo-table.ts reads. They are integrated here, a row at a time and only
// where a scene's materials can reach them, since most scenes use a few roughnesses.

const SIZE = 32;
const ROW_FLOATS = 2 * SIZE;
export const ALBEDO_TABLE_BYTES = SIZE * ROW_FLOATS * 4;

const LEAST_COSINE = 1e-3;
const LEAST_SHEEN_ROUGHNESS = 0.07;

/** The least and greatest roughness that a material can have. */
export type RoughnessRange = readonly [least: number, greatest: number];
type Albedo = (cosine: number, roughness: number) => readonly [number, number];

/** A table whose rows are integrated when first asked for. */
export class AlbedoTable {
  readonly #albedo: Albedo;
  readonly #rows: Float32Array[] = [];

  constructor(albedo: Albedo) {
    this.#albedo = albedo;
  }

  /** The table, with zeros in the rows that no range needs. */
  covering(ranges: readonly RoughnessRange[]): Float32Array {
    const table = new Float32Array(SIZE * ROW_FLOATS);
    for (const [least, greatest] of ranges) {
      // The margin allows for the kernel's rounding.
      const last = Math.min(SIZE - 1, Math.ceil(greatest * (SIZE - 1) + 0.01));
      for (let row = Math.max(0, Math.floor(least * (SIZE - 1) - 0.01)); row <= last; row++) {
        this.#rows[row] ??= this.#integrate(row / (SIZE - 1));
        table.set(this.#rows[row], row * ROW_FLOATS);
      }
    }
    return table;
  }

  #integrate(roughness: number): Float32Array {
    const row = new Float32Array(ROW_FLOATS);
    for (let column = 0; column < SIZE; column++) {
      row.set(this.#albedo(Math.max(LEAST_COSINE, (column / (SIZE - 1)) ** 2), roughness), 2 * column);
    }
    return row;
  }
}

/** A Fibonacci lattice over half a turn, which is enough by symmetry. */
const POINTS = 233;
const AZIMUTH_COSINES = Float64Array.from({ length: POINTS }, (_, i) =>
  Math.cos((Math.PI * (((i * 144) % POINTS) + 0.5)) / POINTS),
);

/**
 * The mean of `integrand` over the GGX facets that a viewer sees. It gets the cosine between viewer and facet, and the
 * facet normal's height.
 */
function overVisibleFacets(cosine: number, alpha: number, integrand: (facing: number, z: number) => number): number {
  const sine = Math.sqrt(1 - cosine * cosine);
  const stretched = Math.sqrt(alpha * alpha * sine * sine + cosine * cosine);
  const viewX = (alpha * sine) / stretched;
  const viewZ = cosine / stretched;
  let sum = 0;
  for (let i = 0; i < POINTS; i++) {
    // Crowds the points towards the cap's rim, where the steep facets that lose the light are.
    const t = (i + 0.5) / POINTS;
    const height = t * t * (1 + viewZ) - viewZ;
    const radiusSquared = 1 - height * height;
    const capX = Math.sqrt(radiusSquared) * AZIMUTH_COSINES[i];
    const x = alpha * (viewX + capX);
    const z = viewZ + height;
    const length = Math.sqrt(x * x + alpha * alpha * (radiusSquared - capX * capX) + z * z);
    sum += 2 * t * integrand((x * sine + z * cosine) / length, z / length);
  }
  return sum / POINTS;
}

/** The chance that light leaving at height `out` from a visible facet meets no other. */
function unshadowed(cosine: number, out: number, alpha: number): number {
  if (out <= 0) return 0;
  const alphaSquared = alpha * alpha;
  const view = Math.sqrt(alphaSquared + (1 - alphaSquared) * cosine * cosine);
  const light = Math.sqrt(alphaSquared + (1 - alphaSquared) * out * out);
  return (out * (cosine + view)) / (out * view + cosine * light);
}

function schlickWeight(cosine: number): number {
  const m = 1 - cosine;
  return m * m * m * m * m;
}

/** GGX reflection: the albedo per unit of reflectance at normal incidence, and per unit at grazing. */
export const GGX_ALBEDO = new AlbedoTable((cosine, roughness) => {
  const alpha = roughness ** 2;
  const kept = (facing: number, z: number) => unshadowed(cosine, 2 * facing * z - cosine, alpha);
  const perF90 = overVisibleFacets(cosine, alpha, (facing, z) => kept(facing, z) * schlickWeight(facing));
  return [overVisibleFacets(cosine, alpha, kept) - perF90, perF90];
});

/** Rough glass: the light that it reflects and refracts together, seen from outside and from inside. */
export function glassAlbedo(ior: number): AlbedoTable {
  const f0 = ((ior - 1) / (ior + 1)) ** 2;
  const kept = (cosine: number, alpha: number, eta: number) =>
    overVisibleFacets(cosine, alpha, (facing, z) => {
      const reflected = unshadowed(cosine, 2 * facing * z - cosine, alpha);
      const beyond = Math.sqrt(1 - (1 - facing * facing) / (eta * eta));
      if (Number.isNaN(beyond)) return reflected;
      const reflectance = f0 + (1 - f0) * schlickWeight(Math.min(facing, beyond));
      const refracted = unshadowed(cosine, cosine / eta - (facing / eta - beyond) * z, alpha);
      return reflectance * reflected + (1 - reflectance) * refracted;
    });
  return new AlbedoTable((cosine, roughness) => [
    kept(cosine, roughness ** 2, ior),
    kept(cosine, roughness ** 2, 1 / ior),
  ]);
}

/** Smith's Λ for sheen's fibres, by Conty and Kulla's fit. */
function sheenShadowing(alpha: number): (cosine: number) => number {
  const mix = (rough: number, smooth: number) => rough + (smooth - rough) * (1 - alpha) ** 2;
  const [a, b, c] = [mix(21.5473, 25.3245), mix(3.82987, 3.32435), mix(0.19823, 0.16801)];
  const [d, e] = [mix(-1.9776, -1.27393), mix(-4.32054, -4.85967)];
  const fit = (x: number) => a / (1 + b * x ** c) + d * x + e;
  return (cosine) => Math.exp(cosine < 0.5 ? fit(cosine) : 2 * fit(0.5) - fit(1 - cosine));
}

/** White sheen: its albedo, and 0. */
export const SHEEN_ALBEDO = new AlbedoTable((cosine, roughness) => {
  const alpha = Math.max(LEAST_SHEEN_ROUGHNESS, roughness) ** 2;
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
  return [((2 + 1 / alpha) * sum) / (4 * cosine * POINTS), 0];
});

export function sheenRange([least, greatest]: RoughnessRange): RoughnessRange {
  return [Math.max(LEAST_SHEEN_ROUGHNESS, least), Math.max(LEAST_SHEEN_ROUGHNESS, greatest)];
}
