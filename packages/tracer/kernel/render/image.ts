import type { Camera } from './camera';
import type { Aov } from './channels';
import type { Filter } from './filter';

/** What is being rendered, and how. src/thread/render.ts writes it, and paths only read it. */
@unmanaged
export class Image {
  /** The root of the world's BVH. */
  world: usize;
  camera: Camera;
  width: u32;
  height: u32;
  filter: Filter;
  seed: u32;
  sampleCount: u32;
  bounces: u32;
  /** Infinity for none. */
  clamp: f32;
  /** Zero for no adaptive sampling. */
  noise: f32;
  /** A bit for each `Aov`. */
  aovs: u32;
  transparentBackground: bool;

  /** @inline */
  wants(aov: Aov): bool {
    return (this.aovs & (1 << aov)) !== 0;
  }
}
