import { bytesOf } from '../memory';
import type { Channels } from '../render/channels';
import type { Image } from '../render/image';
import { PATCH_PIXELS } from '../render/patch';
import { type Pixel, pixelAt } from '../render/pixel';

/** What a launch does to its patches. src/gpu/host/batch.ts runs the stages in order. */
export enum Stage {
  /** For each pixel: takes in its earlier sums, and prepares its record. */
  Begin,
  /** For each sample of each pixel: traces a path, and leaves a `SampleResult`. */
  Trace,
  /** For each pixel: adds those results to its sums, in order. */
  Merge,
  /** For each patch: lists it as unfinished unless it is clean. */
  Judge,
  /** For each pixel: gives out its sums. */
  Store,
}

/** Up to `PATCH_PIXELS` pixels, whose records lie row by row. */
@unmanaged
export class Patch {
  left: u32;
  top: u32;
  width: u32;
  height: u32;
  firstPixel: u32;
}

/** The vectors of its `Channels` follow it, as far as the last that is in use. */
@unmanaged
export class SampleResult {
  work: u32;

  /** @inline */
  get channels(): Channels {
    return changetype<Channels>(changetype<usize>(this) + bytesOf<SampleResult>());
  }
}

/** What all the lanes of a launch are told. They write only its last four fields. */
@unmanaged
export class Launch {
  stage: Stage;
  image: Image;
  patches: usize;
  patchCount: u32;
  /** Where `Judge` lists patches. */
  unfinishedPatches: usize;
  /** The `Pixel` records. */
  pixels: usize;
  /** For each pixel, the `wordCount` words of its record that `words` lists: those that the host keeps. */
  sums: usize;
  words: usize;
  wordCount: u32;
  results: usize;
  resultBytes: u32;
  /** The samples of the whole job, and of this launch. */
  sampleStart: u32;
  sampleEnd: u32;
  from: u32;
  to: u32;

  /** Lanes take their later items from this counter, which starts at the number of lanes. */
  nextItem: u32;
  unfinishedCount: u32;
  /** After `Begin` and `Judge`: how many samples the patches are to have when they are next judged. */
  judgeAt: u32;
  /** The translated program sets this where WebAssembly would trap. */
  hasTrapped: u32;

  /** @inline */
  takeItem(): u32 {
    return atomic.add<u32>(changetype<usize>(this) + offsetof<Launch>('nextItem'), 1);
  }

  /** @inline */
  listUnfinished(patch: Patch): void {
    const index = atomic.add<u32>(changetype<usize>(this) + offsetof<Launch>('unfinishedCount'), 1);
    memory.copy(this.unfinishedPatches + index * bytesOf<Patch>(), changetype<usize>(patch), bytesOf<Patch>());
  }

  /** @inline */
  patch(index: u32): Patch {
    return changetype<Patch>(this.patches + index * bytesOf<Patch>());
  }

  // Each patch has `PATCH_PIXELS` slots, which a small one does not fill.

  /** @inline */
  isFilled(slot: u32): bool {
    const patch = this.patch(slot / PATCH_PIXELS);
    return slot % PATCH_PIXELS < patch.width * patch.height;
  }

  /** @inline */
  pixelIndex(slot: u32): u32 {
    return this.patch(slot / PATCH_PIXELS).firstPixel + (slot % PATCH_PIXELS);
  }

  /** @inline */
  pixel(slot: u32): Pixel {
    return pixelAt(this.pixels, this.pixelIndex(slot));
  }

  /**
   * A slot's samples are consecutive items, so neighbouring lanes start along nearly the same ray.
   * @inline
   */
  result(item: u32): SampleResult {
    return changetype<SampleResult>(this.results + item * this.resultBytes);
  }
}
