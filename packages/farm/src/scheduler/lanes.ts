import type { Task } from './tile-queue.js';

/** Tasks that wait for the same nodes. */
export class Lane {
  /** Cut ahead of time, and next in turn. */
  readonly cut: Task[] = [];
  /** The next uncut tasks, last first. */
  uncut: Task[] = [];
  /** Those of the next pass, first first. */
  laterPasses: Task[] = [];
}

/**
 * All nodes share one lane, unless each is to keep to a part of the picture so that its pages are used again. Then a
 * node that has run out takes the far half of the longest lane, which lies together if tasks are in Hilbert order.
 */
export class Lanes {
  /** The first to ask gets the lane that was there from the start. */
  readonly all = [new Lane()];
  private readonly byNode = new Map<number, Lane>();

  constructor(readonly isOneForEachNode: boolean) {}

  of(nodeId: number): Lane {
    if (!this.isOneForEachNode) return this.all[0];
    const known = this.byNode.get(nodeId);
    if (known) return known;
    if (this.byNode.size > 0) this.all.push(new Lane());
    const lane = this.all[this.byNode.size];
    this.byNode.set(nodeId, lane);
    return lane;
  }

  /** For a lane with no uncut task. A pass starts when no lane has any of the one before. */
  refill(lane: Lane): void {
    if (this.all.every(({ uncut }) => uncut.length === 0)) {
      for (const each of this.all) [each.uncut, each.laterPasses] = [each.laterPasses.reverse(), []];
    }
    if (lane.uncut.length > 0) return;
    const { uncut } = this.all.reduce((a, b) => (b.uncut.length > a.uncut.length ? b : a));
    lane.uncut = uncut.splice(0, Math.ceil(uncut.length / 2));
  }
}
