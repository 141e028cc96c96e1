import type { Beam } from '../bvh/beam';
import { NODE_BYTES, type Node } from '../bvh/layout';
import { CENTRE_AOVS } from '../generated/aovs';
import { square } from '../math/scalar';
import { getW, getX, getY, getZ, luminance } from '../math/vector';
import { bytesOf } from '../memory';
import { CHANNELS_BYTES, type Channels } from './channels';
import { CAMERA_GROUP, TIME_GROUP, WAVELENGTH_GROUP } from './dimensions';
import { filterOffset, radiusOf } from './filter';
import type { Image } from './image';
import { tracePath } from './integrator';
import { recordCentre } from './passes';
import type { Path } from './path';
import { beginPixel, beginSample, sample1d, sample4d } from './sampler';
import { bindScene, scene } from './scene';
import { state } from './state';
import { SAMPLE_WORK, takeWork } from './work';

/** Error is relative to a pixel's luminance plus this, so that black need not be perfect. */
const DARK: f32 = 0.02;

export const SUMS_OFFSET: u32 = bytesOf<Pixel>();
const BEAM_OFFSET: u32 = SUMS_OFFSET + CHANNELS_BYTES;
const NODE_OFFSET: u32 = BEAM_OFFSET + bytesOf<Beam>();
export const PIXEL_BYTES: u32 = NODE_OFFSET + NODE_BYTES;

/** A pixel being rendered, and the sum of its samples. src/thread/patch.ts reads that and `work`. */
@unmanaged
export class Pixel {
  work: u32;
  private x: u32;
  private y: u32;
  /** Its centre from the image's, in pixels. */
  private right: f32;
  private up: f32;
  /** The BVH that holds all that its camera rays can hit. */
  private seen: usize;
  /** The luminance of its sum when its error was last judged. */
  private judged: f32;

  /** @inline */
  get sums(): Channels {
    return changetype<Channels>(changetype<usize>(this) + SUMS_OFFSET);
  }

  /** Each pass over a pixel begins it again, and only the first is charged for that. Later ones find their sums. */
  begin(image: Image, x: u32, y: u32, isFirstPass: bool): void {
    if (isFirstPass) this.sums.clear(image.aovs);
    this.judged = 0;
    this.x = x;
    this.y = y;
    this.right = <f32>x + 0.5 - 0.5 * <f32>image.width;
    this.up = <f32>image.height * 0.5 - <f32>y - 0.5;
    const scale: f32 = 2 / <f32>image.height;
    if (isFirstPass && image.aovs & CENTRE_AOVS) {
      this.seedSampler();
      recordCentre(changetype<Path>(state), image, this.right * scale, this.up * scale, this.sums);
    }
    this.seen = scene.world;
    if (image.narrowsBeams) {
      const beam = changetype<Beam>(changetype<usize>(this) + BEAM_OFFSET);
      // The margin beyond √2 covers the rounding of a sample's place in a very large image.
      image.camera.enclose(
        beam,
        changetype<Path>(state),
        this.right * scale,
        this.up * scale,
        radiusOf(image.filter) * 1.5 * scale,
      );
      this.seen = changetype<usize>(this) + NODE_OFFSET;
      beam.narrow(changetype<Node>(scene.world), changetype<Node>(this.seen));
    }
    this.work = takeWork() * u32(isFirstPass);
  }

  addSamples(image: Image, start: u32, end: u32): void {
    const path = changetype<Path>(state);
    this.seedSampler();
    for (let sample = start; sample < end; sample++) {
      tracePath(path, image, this.aim(path, image, sample));
      this.sums.merge(path.result, image.aovs);
    }
    this.charge(end - start, takeWork());
  }

  /** @inline */
  seedSampler(): void {
    beginPixel(this.x, this.y);
  }

  /**
   * Starts the path of one sample at the camera, and gives the BVH that holds all that it can hit.
   * @inline
   */
  aim(path: Path, image: Image, sample: u32): usize {
    const scale: f32 = 2 / <f32>image.height;
    beginSample(sample);
    const seen = image.shutterSteps > 0 ? chooseInstant(image) : this.seen;
    const camera = image.camera;
    const u = sample4d(CAMERA_GROUP);
    const offset = filterOffset(u);
    camera.generateRay(path, (this.right + getX(offset)) * scale, (this.up + getY(offset)) * scale, getZ(u), getW(u));
    path.begin(camera.apertureRadius > 0 ? sample1d(WAVELENGTH_GROUP) : getZ(u));
    return seen;
  }

  /**
   * Counts samples whose paths took `work`.
   * @inline
   */
  charge(samples: u32, work: u32): void {
    this.work = u32(min<u64>(u64(this.work) + work + samples * SAMPLE_WORK, u32.MAX_VALUE));
  }

  /**
   * The squared relative error of the mean of its `samples` samples, which have doubled since the last call. It is judged
   * by how far the later half is from the earlier.
   */
  judgeError(samples: u32): f32 {
    const earlier = this.judged;
    this.judged = luminance(this.sums.rgba);
    return square((2 * earlier - this.judged) / (this.judged + DARK * <f32>samples));
  }
}

/** Gives the BVH of the instant. */
function chooseInstant(image: Image): usize {
  bindScene(image.instant(1 + u32(sample1d(TIME_GROUP) * <f32>image.shutterSteps)));
  return scene.world;
}

/** @inline */
export function pixelAt(pixels: usize, index: u32): Pixel {
  return changetype<Pixel>(pixels + index * PIXEL_BYTES);
}
