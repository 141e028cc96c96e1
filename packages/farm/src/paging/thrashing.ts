import { asMemoryFlag, NO_PAGING, type PagingCounters } from '@rayfabric/tracer';

/** Of the threads' time. */
const THRASHING_SHARE = 0.5;
/** Of the misses. Without this, a busy machine could make a few slow ones look like too many. */
const REPEATED_SHARE = 2 / 3;
/** A frame that has lost this much is not left to finish before the user is told. */
const EARLY_WARNING_SECONDS = 30;
const CHECK_INTERVAL_MS = 1000;
/** The frames of a sequence are warned of again only if they need this many times the memory. */
const WORTH_REPEATING = 1.25;

type When = 'early' | 'atEnd';

/** A stretch of rendering, judged by what the nodes have counted since it began. */
export interface WatchedSpan {
  checkSoFar(): void;
  checkAtEnd(): void;
}

/** Says that a node thrashes as soon as that is costly, and again when the frame is done and the cure is known. */
export class ThrashingWatch {
  private readonly advised: Record<When, number> = { early: 0, atEnd: 0 };

  constructor(
    /** Of each node that pages, by its id. */
    private readonly counters: () => ReadonlyMap<number, PagingCounters>,
    private readonly warn: (message: string) => void,
  ) {}

  begin(): WatchedSpan {
    const start = this.counters();
    let checkedMs = performance.now();
    return {
      checkSoFar: () => {
        if (performance.now() - checkedMs < CHECK_INTERVAL_MS) return;
        checkedMs = performance.now();
        this.check(start, 'early');
      },
      checkAtEnd: () => this.check(start, 'atEnd'),
    };
  }

  private check(start: ReadonlyMap<number, PagingCounters>, when: When): void {
    let [worstShare, memory] = [0, 0];
    for (const [node, now] of this.counters()) {
      const since = (key: keyof PagingCounters): number => now[key] - (start.get(node) ?? NO_PAGING)[key];
      const lost = since('repeatedMissSeconds');
      const share = lost / since('renderSeconds');
      const isCostly = share > THRASHING_SHARE && lost > (when === 'early' ? EARLY_WARNING_SECONDS : 0);
      if (!isCostly || since('repeatedMisses') <= REPEATED_SHARE * since('misses')) continue;
      worstShare = Math.max(worstShare, Math.min(1, share));
      memory = Math.max(memory, now.sufficientMemory);
    }
    if (memory <= WORTH_REPEATING * this.advised[when]) return;
    this.advised[when] = memory;
    const problem = `${Math.round(100 * worstShare)}% of the time went on pages that had been evicted`;
    this.warn(
      when === 'early'
        ? `the render is thrashing: ${problem}; it needs at least --memory ${asMemoryFlag(memory)}`
        : `the render thrashed: ${problem}; --memory ${asMemoryFlag(memory)} would hold all that its rays touched`,
    );
  }
}
