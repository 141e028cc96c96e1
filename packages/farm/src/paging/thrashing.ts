import { asMemoryFlag, type PagingCounters } from '@rayfabric/tracer';

/** Of the threads' time. */
const THRASHING_SHARE = 0.5;
/** Of the misses. Without this, a busy machine could make a few slow ones look like too many. */
const REPEATED_SHARE = 2 / 3;
/** A frame that has lost this much is not left to finish before the user is told. */
const EARLY_WARNING_SECONDS = 30;
const CHECK_INTERVAL_MS = 1000;

/** Says once that a node thrashes as soon as that is costly, and once when the frame is done and the cure is known. */
export class ThrashingWatch {
  private readonly told = { early: false, atEnd: false };
  private checkedMs = performance.now();

  constructor(private readonly warn: (message: string) => void) {}

  /** `nodes` gives the counters of each node that pages. */
  checkSoFar(nodes: () => readonly PagingCounters[]): void {
    if (performance.now() - this.checkedMs < CHECK_INTERVAL_MS) return;
    this.checkedMs = performance.now();
    this.check(nodes(), 'early');
  }

  checkAtEnd(nodes: readonly PagingCounters[]): void {
    this.check(nodes, 'atEnd');
  }

  private check(nodes: readonly PagingCounters[], when: 'early' | 'atEnd'): void {
    if (this.told[when]) return;
    const thrashing = nodes.filter(
      ({ misses, repeatedMisses, repeatedMissSeconds: lost, renderSeconds }) =>
        repeatedMisses > REPEATED_SHARE * misses &&
        lost > Math.max(THRASHING_SHARE * renderSeconds, when === 'early' ? EARLY_WARNING_SECONDS : 0),
    );
    if (thrashing.length === 0) return;
    this.told[when] = true;
    const share = Math.max(...thrashing.map((node) => Math.min(1, node.repeatedMissSeconds / node.renderSeconds)));
    const cure = asMemoryFlag(Math.max(...thrashing.map((node) => node.sufficientMemory)));
    const problem = `${Math.round(100 * share)}% of the time went on pages that had been evicted`;
    this.warn(
      when === 'early'
        ? `the render is thrashing: ${problem}; it needs at least --memory ${cure}`
        : `the render thrashed: ${problem}; --memory ${cure} would hold all that its rays touched`,
    );
  }
}
