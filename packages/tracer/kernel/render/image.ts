import { mul, vec3 } from '../math/vector';
import type { Camera } from './camera';
import type { Aov } from './channels';
import type { Filter } from './filter';

/** What is being rendered, and how. src/thread/patch.ts writes it, and paths only read it. */
@unmanaged
export class Image {
  /** The root of the world's BVH. */
  world: usize;
  camera: Camera;
  width: u32;
  height: u32;
  filter: Filter;
  seed: u32;
  bounces: u32;
  /** Infinity for none. */
  clamp: f32;
  /** Zero for no adaptive sampling. */
  noise: f32;
  /** A bit for each `Aov`. */
  aovs: u32;
  /** The address of a word that becomes zero when the work is no longer wanted. */
  wanted: usize;
  transparentBackground: bool;
  /** Whether pixels take enough samples to repay finding where in the BVH their rays should start. */
  narrowsBeams: bool;

  /** @inline */
  get isCancelled(): bool {
    return load<u32>(this.wanted) === 0;
  }

  /** Where a camera's ray is in the picture: from −1 to 1, rightwards and upwards. */
  placeOf(origin: v128, direction: v128): v128 {
    return mul(this.camera.project(origin, direction), vec3(<f32>this.height / <f32>this.width, 1, 0));
  }

  /** @inline */
  wants(aov: Aov): bool {
    return (this.aovs & (1 << aov)) !== 0;
  }
}
