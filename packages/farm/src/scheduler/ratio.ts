/** The ratio of two running sums. */
export class Ratio {
  private readonly memory: number;
  private above = 0;
  private below = 0;

  /** Older terms fade, so that about the last `terms` count. */
  constructor(terms = Number.POSITIVE_INFINITY) {
    this.memory = 1 - 1 / terms;
  }

  add(above: number, below: number): void {
    this.above = this.memory * this.above + above;
    this.below = this.memory * this.below + below;
  }

  /** Undefined until both sums are positive. */
  get value(): number | undefined {
    return this.above > 0 && this.below > 0 ? this.above / this.below : undefined;
  }
}
