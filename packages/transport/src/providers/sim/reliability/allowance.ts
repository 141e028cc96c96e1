/** Enough for the queues on two lightly loaded paths to differ. */
const FIRST_ALLOWANCE_NS = 10_000;
const MAX_ALLOWANCE_NS = 1_000_000;

/** How long a gap must stand before it counts as a loss: none on a fixed path, and more each time it proves short. */
export class ReorderingAllowance {
  ns: number;
  private widenedAtNs = -Infinity;

  constructor(pathsVary: boolean) {
    this.ns = pathsVary ? FIRST_ALLOWANCE_NS : 0;
  }

  /** A packet that had been given up for lost has come. Stragglers that come together count once. */
  widen(nowNs: number): void {
    if (nowNs - this.widenedAtNs < this.ns) return;
    this.widenedAtNs = nowNs;
    this.ns = Math.min(Math.max(2 * this.ns, FIRST_ALLOWANCE_NS), MAX_ALLOWANCE_NS);
  }
}
