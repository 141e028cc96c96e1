import type { Guide } from '../guide/guide';
import { mul, vec3 } from '../math/vector';
import { bytesOf } from '../memory';
import type { Camera } from './camera';
import type { Aov } from './channels';
import type { Filter } from './filter';
import { type Scene, scene } from './scene';

/** What is being rendered, and how. src/thread/patch.ts writes it, and paths only read it. */
@unmanaged
export class Image {
  /** What will be put behind a transparent background, for glass to tint. Black if the background is not transparent. */
  backdrop: v128;
  /** The frame's own instant, followed by `shutterSteps` more that are spread over the time that the shutter is open. */
  instants: usize;
  shutterSteps: u32;
  /** In place of the scene's; 0 for none. */
  ownCamera: usize;
  /** 0 for none. */
  guide: Guide;
  width: u32;
  height: u32;
  filter: Filter;
  seed: u32;
  bounces: u32;
  /** Infinity for none. */
  clamp: f32;
  /** Zero for no adaptive sampling. */
  noise: f32;
  /** A bit for each vector of the AOVs. */
  aovs: u32;
  /** The address of a word that becomes zero when the work is no longer wanted. */
  wanted: usize;
  transparentBackground: bool;
  /** Whether pixels take enough samples to repay finding where in the BVH their rays should start. */
  narrowsBeams: bool;

  /** @inline */
  get camera(): Camera {
    return this.ownCamera ? changetype<Camera>(this.ownCamera) : scene.camera;
  }

  /** @inline */
  instant(index: u32): Scene {
    return changetype<Scene>(this.instants + index * bytesOf<Scene>());
  }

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
