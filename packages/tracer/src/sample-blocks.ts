// Float addition is not associative, so a pixel's samples are always summed in the blocks [0,1) [1,2) [2,4) [4,8)...,
// the last cut short at `spp`. Each block is summed from zero, and the blocks are added in order. However the work is
// split between them, the additions are then the same.

export interface SampleRange {
  sampleStart: number;
  /** Exclusive. */
  sampleEnd: number;
}

/** Where the block that starts at `sampleStart` ends. */
export function sampleBlockEnd(sampleStart: number, spp: number): number {
  return Math.min(Math.max(1, 2 * sampleStart), spp);
}

/** The sample ranges of a progressive render, in the order in which they must be added. */
export function sampleBlocks(spp: number): SampleRange[] {
  const blocks = [];
  for (let start = 0; start < spp; start = sampleBlockEnd(start, spp)) {
    blocks.push({ sampleStart: start, sampleEnd: sampleBlockEnd(start, spp) });
  }
  return blocks;
}

/** Whether a pixel may rest with this many samples. */
export function endsSampleBlock(samples: number, spp: number): boolean {
  return sampleBlocks(spp).some(({ sampleEnd }) => sampleEnd === samples);
}

/** Whether one unit of work may take this range: a prefix of the blocks, or one later block. */
export function isRenderableRange({ sampleStart, sampleEnd }: SampleRange, spp: number): boolean {
  if (sampleStart === 0) return endsSampleBlock(sampleEnd, spp);
  return endsSampleBlock(sampleStart, spp) && sampleEnd === sampleBlockEnd(sampleStart, spp);
}
