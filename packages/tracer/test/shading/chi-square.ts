export type Direction = readonly [number, number, number];

/** A fit is rejected below this probability: 1% over the few hundred fits that the tests make. */
export const SIGNIFICANCE = 0.01 / 300;
const MIN_EXPECTED = 10;

export interface Fit {
  /** The probability of so poor a fit if the samples did follow the density. */
  pValue: number;
  worstBin: string;
}

/** Pearson's test of counts against the chances of their bins. What is left of `samples` forms one more bin. */
export function chiSquare(counts: ArrayLike<number>, chances: ArrayLike<number>, samples: number): Fit {
  const bins = Array.from(counts, (seen, bin) => ({
    name: `bin ${bin}`,
    seen,
    expected: chances[bin] * samples,
  })).filter(({ expected }) => expected >= MIN_EXPECTED);
  const rest = (field: 'seen' | 'expected') => samples - bins.reduce((sum, bin) => sum + bin[field], 0);
  bins.push({ name: 'the rest', seen: rest('seen'), expected: rest('expected') });
  // The rest is a difference of large sums, so it is known only as well as their quadrature.
  const variance = (bin: (typeof bins)[0]) => Math.max(bin.expected, bin.name === 'the rest' ? samples / 100 : 0);
  const terms = bins.map((bin) => (bin.seen - bin.expected) ** 2 / variance(bin));
  const freedom = Math.max(1, bins.length - 1);
  const worst = bins[terms.indexOf(Math.max(...terms))];
  // Wilson and Hilferty: the cube root of χ² is close to normal.
  const spread = 2 / (9 * freedom);
  const z = (Math.cbrt(terms.reduce((sum, term) => sum + term) / freedom) - 1 + spread) / Math.sqrt(spread);
  return { pValue: normalTail(z), worstBin: `${worst.name} has ${worst.seen}, not ${worst.expected.toFixed(1)}` };
}

/** Börjesson and Sundberg's approximation, good to 0.3% of the value. */
function normalTail(z: number): number {
  if (z < 0) return 1 - normalTail(-z);
  return Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI) / (0.661 * z + 0.339 * Math.sqrt(z * z + 5.51));
}

export interface DirectionSampler {
  /** Nothing for a sample that failed, or that has no density. */
  sample(): Direction | undefined;
  pdf(direction: Direction): number;
}

const SIDE = 16;

/**
 * Compares sampled directions with their density, in 16 × 16 bins of the angle from +z and the azimuth. `window` is the
 * part of the sphere to look at, in shares of those angles' ranges; `points` is the quadrature's per side of a bin.
 */
export function fitDirections(
  { sample, pdf }: DirectionSampler,
  { samples = 40_000, points = 12, window = { polar: 0, azimuth: 0, size: 1 } } = {},
): Fit {
  const counts = new Float64Array(SIDE * SIDE);
  for (let i = 0; i < samples; i++) {
    const direction = sample();
    if (!direction) continue;
    const [x, y, z] = direction;
    const row = Math.floor(((Math.atan2(Math.hypot(x, y), z) / Math.PI - window.polar) / window.size) * SIDE);
    const column = Math.floor(((Math.atan2(y, x) / (2 * Math.PI) + 0.5 - window.azimuth) / window.size) * SIDE);
    if (row >= 0 && row < SIDE && column >= 0 && column < SIDE) counts[row * SIDE + column]++;
  }

  const chances = new Float64Array(SIDE * SIDE);
  const step = window.size / (SIDE * points);
  for (let i = 0; i < SIDE * points; i++) {
    const polar = Math.PI * (window.polar + (i + 0.5) * step);
    const [sine, cosine] = [Math.sin(polar), Math.cos(polar)];
    for (let j = 0; j < SIDE * points; j++) {
      const azimuth = 2 * Math.PI * (window.azimuth + (j + 0.5) * step - 0.5);
      const density = pdf([sine * Math.cos(azimuth), sine * Math.sin(azimuth), cosine]);
      chances[Math.floor(i / points) * SIDE + Math.floor(j / points)] += density * sine * 2 * (Math.PI * step) ** 2;
    }
  }
  return chiSquare(counts, chances, samples);
}
