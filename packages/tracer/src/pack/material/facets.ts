/** A Fibonacci lattice over half a turn, which is enough by symmetry. */
export const POINTS = 233;
export const AZIMUTH_COSINES = Float64Array.from({ length: POINTS }, (_, i) =>
  Math.cos((Math.PI * (((i * 144) % POINTS) + 0.5)) / POINTS),
);

/** GGX facets as a viewer in the xz plane sees them. */
export class Facets {
  private readonly sine: number;
  private readonly cosine: number;
  private readonly alphaX: number;
  private readonly alphaY: number;
  private readonly stretchedView: number;
  /** Of the visited facet's normal. */
  private x = 0;
  private z = 1;

  constructor(cosine: number, alphaX: number, alphaY = alphaX) {
    this.sine = Math.sqrt(1 - cosine * cosine);
    this.cosine = cosine;
    this.alphaX = alphaX;
    this.alphaY = alphaY;
    this.stretchedView = Math.hypot(alphaX * this.sine, cosine);
  }

  /** Turns to one of `POINTS` visible facets, and gives its share of the view. */
  visit(point: number): number {
    const viewZ = this.cosine / this.stretchedView;
    // Crowds the points towards the cap's rim, where the steep facets that lose the light are.
    const t = (point + 0.5) / POINTS;
    const height = t * t * (1 + viewZ) - viewZ;
    const radiusSquared = 1 - height * height;
    const capX = Math.sqrt(radiusSquared) * AZIMUTH_COSINES[point];
    const x = this.alphaX * ((this.alphaX * this.sine) / this.stretchedView + capX);
    const z = viewZ + height;
    const length = Math.sqrt(x * x + this.alphaY * this.alphaY * (radiusSquared - capX * capX) + z * z);
    this.x = x / length;
    this.z = z / length;
    return (2 * t) / POINTS;
  }

  /** The cosine between the viewer and the facet. */
  facing(): number {
    return this.x * this.sine + this.z * this.cosine;
  }

  /** The chance that the facet's reflection leaves without meeting another facet. */
  reflects(): number {
    const twice = 2 * this.facing();
    return this.escapes(twice * this.x - this.sine, twice * this.z - this.cosine);
  }

  /** Likewise for its refraction, whose cosine to the facet is `beyond`. */
  refracts(eta: number, beyond: number): number {
    const along = this.facing() / eta - beyond;
    return this.escapes(along * this.x - this.sine / eta, this.cosine / eta - along * this.z);
  }

  private escapes(x: number, z: number): number {
    if (z <= 0) return 0;
    const ySquared = Math.max(0, 1 - x * x - z * z);
    const stretched = Math.sqrt(this.alphaX * this.alphaX * x * x + this.alphaY * this.alphaY * ySquared + z * z);
    return (z * (this.cosine + this.stretchedView)) / (z * this.stretchedView + this.cosine * stretched);
  }
}
