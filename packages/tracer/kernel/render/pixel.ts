import type { Beam } from '../bvh/beam';
import { NODE_BYTES, type Node } from '../bvh/layout';
import { square } from '../math/scalar';
import { getW, getX, getY, getZ, luminance } from '../math/vector';
import { reserve } from '../scratch';
import { filterOffset } from './filter';
import { Channels, type Image } from './image';
import { startIntegrator, tracePath } from './integrator';
import { Path } from './path';
import { beginPixel, beginSample, sample1d, sample4d } from './sampler';
import { countWork, SAMPLE_WORK, takeWork } from './work';

/** With fewer samples, finding where a pixel's rays should start costs more than it saves. */
const MIN_BEAM_SAMPLES: u32 = 32;
/** Error is relative to a pixel's luminance plus this, so that black need not be perfect. */
const DARK: f32 = 0.02;
/** Beyond the sample groups of any path. */
const WAVELENGTH_GROUP: u32 = u32.MAX_VALUE;

const BLOCK_OFFSET: u32 = 96;
const NODE_OFFSET: u32 = BLOCK_OFFSET + 64;
export const PIXEL_BYTES: u32 = NODE_OFFSET + NODE_BYTES;

let path = changetype<Path>(0);
let beam = changetype<Beam>(0);

export function startPixels(): void {
  startIntegrator();
  path = Path.create();
  beam = reserve<Beam>();
}

/** A pixel being rendered, and the sum of its finished blocks. src/thread/render.ts reads that and `work`. */
@unmanaged
export class Pixel extends Channels {
  work: u32;
  private x: u32;
  private y: u32;
  /** Its centre from the image's, in pixels. */
  private right: f32;
  private up: f32;
  /** The BVH that holds all that its camera rays can hit. */
  private seen: usize;

  /**
   * The sum of the block of samples under way.
   * @inline
   */
  private get block(): Channels {
    return changetype<Channels>(changetype<usize>(this) + BLOCK_OFFSET);
  }

  /** Each pass over a pixel begins it again, and only the first is charged for that. */
  begin(image: Image, x: u32, y: u32, isFirstPass: bool): void {
    this.clear();
    this.block.clear();
    this.x = x;
    this.y = y;
    this.right = <f32>x + 0.5 - 0.5 * <f32>image.width;
    this.up = <f32>image.height * 0.5 - <f32>y - 0.5;
    this.seen = image.world;
    if (image.sampleCount >= MIN_BEAM_SAMPLES) {
      const scale: f32 = 2 / <f32>image.height;
      // The margin beyond √2 covers the rounding of a sample's place in a very large image.
      image.camera.enclose(beam, path, this.right * scale, this.up * scale, image.filterRadius * 1.5 * scale);
      this.seen = changetype<usize>(this) + NODE_OFFSET;
      beam.narrow(changetype<Node>(image.world), changetype<Node>(this.seen));
    }
    this.work = takeWork() * u32(isFirstPass);
  }

  addSamples(image: Image, start: u32, end: u32): void {
    const scale: f32 = 2 / <f32>image.height;
    const camera = image.camera;
    beginPixel(this.x, this.y);
    for (let sample = start; sample < end; sample++) {
      beginSample(sample);
      const u = sample4d(0);
      const offset = filterOffset(u);
      camera.generateRay(path, (this.right + getX(offset)) * scale, (this.up + getY(offset)) * scale, getZ(u), getW(u));
      path.begin(camera.apertureRadius > 0 ? sample1d(WAVELENGTH_GROUP) : getZ(u));
      tracePath(path, image, this.seen, this.block);
    }
    countWork((end - start) * SAMPLE_WORK);
    this.work += min(takeWork(), u32.MAX_VALUE - this.work);
  }

  /**
   * Folds the block into the sum, which then has `samples` samples. Returns the squared relative error of their mean,
   * judged by how far the block, half of them, was from the rest.
   */
  endBlock(samples: u32): f32 {
    const before = luminance(this.rgba);
    const added = luminance(this.block.rgba);
    this.add(this.block);
    this.block.clear();
    return square((before - added) / (before + added + DARK * <f32>samples));
  }
}
