/** A Fibonacci lattice over half a turn, which is enough by symmetry. */
export const POINTS = 233;
export const AZIMUTH_COSINES = Float64Array.from({ length: POINTS }, (_, i) =>
  Math.cos((Math.PI * (((i * 144) % POINTS) + 0.5)) / POINTS),
);

/** GGX facets as a viewer in the xz plane sees them. */
export class Facets {
  readonly #sine: number;
  readonly #cosine: number;
  readonly #alphaX: number;
  readonly #alphaY: number;
  readonly #stretchedView: number;

  constructor(cosine: number, alphaX: number, alphaY = alphaX) {
    this.#sine = Math.sqrt(1 - cosine * cosine);
    this.#cosine = cosine;
    this.#alphaX = alphaX;
    this.#alphaY = alphaY;
    this.#stretchedView = Math.hypot(alphaX * this.#sine, cosine);
  }

  /** The mean over the visible facets. `integrand` gets a facet's cosine to the viewer, and its normal's x and z. */
  mean(integrand: (facing: number, x: number, z: number) => number): number {
    const viewX = (this.#alphaX * this.#sine) / this.#stretchedView;
    const viewZ = this.#cosine / this.#stretchedView;
    let sum = 0;
    for (let i = 0; i < POINTS; i++) {
      // Crowds the points towards the cap's rim, where the steep facets that lose the light are.
      const t = (i + 0.5) / POINTS;
      const height = t * t * (1 + viewZ) - viewZ;
      const radiusSquared = 1 - height * height;
      const capX = Math.sqrt(radiusSquared) * AZIMUTH_COSINES[i];
      const x = this.#alphaX * (viewX + capX);
      const z = viewZ + height;
      const length = Math.sqrt(x * x + this.#alphaY * this.#alphaY * (radiusSquared - capX * capX) + z * z);
      sum += 2 * t * integrand((x * this.#sine + z * this.#cosine) / length, x / length, z / length);
    }
    return sum / POINTS;
  }

  /** The chance that a facet's reflection leaves without meeting another facet. */
  reflects(facing: number, x: number, z: number): number {
    return this.#escapes(2 * facing * x - this.#sine, 2 * facing * z - this.#cosine);
  }

  /** Likewise for its refraction, whose cosine to the facet is `beyond`. */
  refracts(facing: number, beyond: number, eta: number, x: number, z: number): number {
    const along = facing / eta - beyond;
    return this.#escapes(along * x - this.#sine / eta, this.#cosine / eta - along * z);
  }

  #escapes(x: number, z: number): number {
    if (z <= 0) return 0;
    const ySquared = Math.max(0, 1 - x * x - z * z);
    const stretched = Math.sqrt(this.#alphaX * this.#alphaX * x * x + this.#alphaY * this.#alphaY * ySquared + z * z);
    return (z * (this.#cosine + this.#stretchedView)) / (z * this.#stretchedView + this.#cosine * stretched);
  }
}
