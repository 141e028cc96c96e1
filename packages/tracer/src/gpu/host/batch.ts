// Takes a batch through the kernel's stages, in launches that are each short.
import { IMAGE, PATCH, PATCH_PIXELS, Stage } from '../../generated/layouts.js';
import type { Batch } from '../messages.js';
import type { Launcher, Order } from './launcher.js';

type PatchList = Pick<Order, 'patches' | 'patchCount'>;
type Launch = (stage: number, list: PatchList, changes?: Partial<Order>) => ReturnType<Launcher['run']>;

/** Gives a function that reads the batch's sums. `beforeLaunch` stops the batch by throwing. */
export async function renderBatch(
  launcher: Launcher,
  batch: Batch,
  beforeLaunch: () => void,
): Promise<() => Promise<Uint32Array>> {
  const { memory } = launcher;
  const { sampleStart, sampleEnd, resultBytes } = batch;
  const common = await writeInputs(launcher, batch);
  const launch: Launch = (stage, list, changes) => {
    beforeLaunch();
    return launcher.run({ ...common, stage, ...list, ...changes });
  };
  const maxSamples = (): number => Math.min(launcher.samples, memory.capacity.resultsBytes / resultBytes);
  const all = { patches: memory.addressOf('patches'), patchCount: batch.patches.length / PATCH.bytes };

  let judgeAt = sampleEnd;
  for (const part of partsOf(all, maxSamples)) ({ judgeAt } = await launch(Stage.Begin, part));
  let [unfinished, unfinishedPatches] = [all, memory.addressOf('otherPatches')];
  for (let taken = sampleStart; unfinished.patchCount > 0; ) {
    await addSamples(launch, unfinished, taken, judgeAt, maxSamples);
    taken = judgeAt;
    if (taken >= sampleEnd) break;
    const judged = await launch(Stage.Judge, unfinished, { to: taken, unfinishedPatches });
    judgeAt = judged.judgeAt;
    [unfinished, unfinishedPatches] = [
      { patches: unfinishedPatches, patchCount: judged.unfinishedCount },
      unfinished.patches,
    ];
  }
  // Judging twice has written over the first list.
  if (batch.image.noise > 0) await memory.write(all.patches, batch.patches);
  await launch(Stage.Store, all);
  return memory.setAside(common.sums, batch.pixelCount * batch.words.length);
}

/** Gives what all of the batch's launches are told. */
async function writeInputs({ memory }: Launcher, batch: Batch): Promise<Omit<Order, 'stage' | keyof PatchList>> {
  const { sampleStart, sampleEnd, resultBytes, words, earlierSums } = batch;
  const image = new Uint8Array(IMAGE.bytes);
  IMAGE.write(new DataView(image.buffer), 0, batch.image);
  // The sums are only there before the first samples' results, and after the last.
  const results = memory.addressOf('results');
  await memory.write(memory.addressOf('image'), image);
  await memory.write(memory.addressOf('words'), words);
  await memory.write(memory.addressOf('patches'), batch.patches);
  if (earlierSums) await memory.write(results, earlierSums);
  return {
    ...{ image: memory.addressOf('image'), pixels: memory.addressOf('pixels'), unfinishedPatches: 0 },
    ...{ sums: results, words: memory.addressOf('words'), wordCount: words.length, results, resultBytes },
    ...{ sampleStart, sampleEnd, from: sampleStart, to: sampleStart },
  };
}

async function addSamples(
  launch: Launch,
  list: PatchList,
  start: number,
  end: number,
  maxSamples: () => number,
): Promise<void> {
  for (const part of partsOf(list, maxSamples)) {
    for (let from = start; from < end; ) {
      const to = Math.min(end, from + Math.max(1, Math.floor(maxSamples() / (part.patchCount * PATCH_PIXELS))));
      await launch(Stage.Trace, part, { from, to });
      await launch(Stage.Merge, part, { from, to });
      from = to;
    }
  }
}

/** Each has few enough pixels for one launch to give them a sample. */
function* partsOf({ patches, patchCount }: PatchList, maxSamples: () => number): Generator<PatchList> {
  for (let first = 0; first < patchCount; ) {
    const count = Math.min(patchCount - first, Math.max(1, Math.floor(maxSamples() / PATCH_PIXELS)));
    yield { patches: patches + first * PATCH.bytes, patchCount: count };
    first += count;
  }
}
