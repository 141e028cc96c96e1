import { workerData } from 'piscina';
import { Board, boardBytes, CLOSED, type Slot, Word } from '../jobs/board.js';
import type { SharedPaging } from '../paging/shared.js';
import { displayItems } from './display-items.js';
import { bufferTo, type ThreadData } from './kernel.js';
import { usePaging } from './renderers.js';
import { tileItems } from './tile-items.js';

/** A thread that has had no job for so long goes back to the pool, where it does not keep the process alive. */
const IDLE_MS = 200;

const { boardAddress, boardSlots }: ThreadData = workerData;
const board = new Board(bufferTo(boardAddress + boardBytes(boardSlots)), boardAddress, boardSlots);
const { words, ranks } = board;

/** Renders the board's jobs until there are none, or the thread is wanted for another task. */
export function serve(paging?: SharedPaging): void {
  usePaging(paging);
  for (;;) {
    const changes = Atomics.load(words, Word.changes);
    const serving = Atomics.load(words, Word.serving);
    if (serving > Atomics.load(words, Word.allowed)) {
      if (Atomics.compareExchange(words, Word.serving, serving, serving - 1) === serving) return;
      continue;
    }
    const first = firstJob();
    if (Atomics.load(words, Word.paging) !== (paging?.id ?? 0)) break;
    if (first) work(first.slot, first.rank, changes);
    else if (Atomics.wait(words, Word.changes, changes, IDLE_MS) === 'timed-out') break;
  }
  Atomics.sub(words, Word.serving, 1);
}

function firstJob(): { slot: Slot; rank: number } | undefined {
  let [best, lowest] = [-1, Infinity];
  for (let index = 0; index < ranks.length; index++) {
    const rank = Atomics.load(ranks, index);
    if (rank !== CLOSED && rank < lowest) [best, lowest] = [index, rank];
  }
  return best < 0 ? undefined : { slot: board.slots[best], rank: lowest };
}

/** Takes the job's items until there are none, or something else comes first. */
function work(slot: Slot, rank: number, changes: number): void {
  try {
    const job = slot.enter(rank);
    if (!job) return;
    const startMs = performance.now();
    const render = job.kind === 'tile' ? tileItems(job, slot.wantedAddress) : displayItems(job, slot.wantedAddress);
    let [work, seen] = [0, changes];
    for (let item = slot.takeItem(); item !== undefined; item = slot.takeItem()) {
      work += render(item);
      const now = Atomics.load(words, Word.changes);
      if (now !== seen && shouldLeave(slot)) break;
      seen = now;
    }
    slot.add({ work, seconds: (performance.now() - startMs) / 1000 });
  } catch (error) {
    slot.fail(error);
  } finally {
    slot.leave();
  }
}

function shouldLeave(slot: Slot): boolean {
  return Atomics.load(words, Word.serving) > Atomics.load(words, Word.allowed) || firstJob()?.slot !== slot;
}
