import {
  ClampToEdgeWrapping,
  Matrix3,
  MirroredRepeatWrapping,
  NearestFilter,
  SRGBColorSpace,
  type Texture,
} from 'three';
import { SceneError } from '../errors.js';
import type { FlatImage, FlatMaterial, FlatTexture, TextureSlot, Wrap } from '../flat-material.js';
import type { Size } from '../image/pixels.js';
import { imageSourceOf } from '../image/texture-source.js';
import { LIMITS } from '../limits.js';
import type { WarningListener } from '../options.js';
import { FrameCache } from './frame-cache.js';
import { ImageJob, shrunk } from './image-job.js';
import type { Surface } from './materials.js';
import type { Pose } from './pose.js';

interface TextureUse {
  slot: TextureSlot;
  job: ImageJob;
  sampling: Omit<FlatTexture, 'image'>;
  /** What changes in the material if the image cannot be read. A reader may give it in the texture's `userData`. */
  ifMissing?: Partial<FlatMaterial>;
}

const MAX_PIXELS_AT_ONCE = 8192 * 8192;
const COLOR_SLOTS: ReadonlySet<TextureSlot> = new Set([
  'baseColor',
  'emissive',
  'specularColor',
  'sheenColor',
  'diffuseTransmissionColor',
]);
const WRAPS: Record<number, Wrap> = { [ClampToEdgeWrapping]: 'clamp', [MirroredRepeatWrapping]: 'mirror' };

/** Decodes the images that materials use, each once. */
export class Textures {
  private readonly jobs = new FrameCache<ImageJob>();

  constructor(
    private readonly sceneName: string,
    private readonly maxSize: number,
    private readonly warn: WarningListener,
    private readonly maxDecodedBytes = Infinity,
  ) {}

  /** The surfaces' materials with their textures. It has taken all it needs from the scene by the time it returns. */
  async complete(surfaces: readonly Surface[], pose: Pose): Promise<FlatMaterial[]> {
    const uses = surfaces.map(({ maps, bumpScale }) =>
      maps.map(([slot, texture]) => this.use(slot, pose.of(texture), slot === 'normal' ? bumpScale : undefined)),
    );
    this.jobs.endFrame();
    const jobs = [...new Set(uses.flat().map(({ job }) => job))];
    const images = await decodeAll(jobs, await this.checkSizes(jobs));

    return surfaces.map(({ material }, i) => {
      const textures: FlatMaterial['textures'] = {};
      const complete = { ...material, textures };
      for (const { slot, job, sampling, ifMissing } of uses[i]) {
        const image = images.get(job);
        if (image) textures[slot] = { image, ...sampling };
        else Object.assign(complete, ifMissing);
      }
      return complete;
    });
  }

  private use(slot: TextureSlot, texture: Texture, bumpScale: number | undefined): TextureUse {
    const source = imageSourceOf(texture);
    // Linear float colours would band in eight bits, so they are stored as sRGB.
    const encodeSrgb = COLOR_SLOTS.has(slot) && source.isFloat && texture.colorSpace !== SRGBColorSpace;
    const conversion = { flipY: texture.flipY, encodeSrgb, bumpScale };
    const inputs = [source.version, ...Object.values(conversion)];
    const job = this.jobs.get(source.identity, inputs, () => new ImageJob(source, conversion, this.maxSize, this.warn));
    job.glows ||= slot === 'emissive';
    const srgb = encodeSrgb || (COLOR_SLOTS.has(slot) && texture.colorSpace === SRGBColorSpace);
    // An emissive map picks out the parts that glow: without it, they all would.
    const ifMissing = slot === 'emissive' ? { emissive: [0, 0, 0] } : texture.userData.ifMissing;
    return { slot, job, ifMissing, sampling: { srgb, ...samplingOf(texture) } };
  }

  /** Gives whether the images are too many to decode now. */
  private async checkSizes(jobs: readonly ImageJob[]): Promise<boolean> {
    const images = await Promise.all(jobs.map((job) => job.opened));
    const sizesAt = (maxSize: number): Size[] =>
      images.map((image) => (image ? (shrunk(image, maxSize) ?? image) : NO_SIZE));
    const sizes = sizesAt(this.maxSize);
    const defers = bytesOf(sizes) > this.maxDecodedBytes;
    const bytesAt = (maxSize: number): number =>
      bytesOf(sizesAt(maxSize).filter((_, index) => !(defers && jobs[index].source.encoded)));
    const widest = sizes.findIndex(({ width, height }) => Math.max(width, height) > LIMITS.textureSide);
    if (widest < 0 && bytesAt(this.maxSize) <= LIMITS.textureBytes) return defers;

    // Half the limit leaves room for the geometry.
    let fit: number = LIMITS.textureSide;
    while (bytesAt(fit) > LIMITS.textureBytes / 2) fit /= 2;
    const gibibytes = (bytes: number): string => `${(bytes / 2 ** 30).toFixed(1)} GiB`;
    const problem =
      widest >= 0
        ? `texture "${jobs[widest].source.name}" is ${sizes[widest].width}x${sizes[widest].height}, and the limit is ${LIMITS.textureSide} a side`
        : `its textures need ${gibibytes(bytesAt(this.maxSize))}, and the limit is ${gibibytes(LIMITS.textureBytes)}`;
    throw new SceneError('too-large', `${this.sceneName}: ${problem}. --max-texture-size ${fit} would fit.`);
  }
}

/** Small images decode side by side and large ones alone, since a decoder needs room beside its result. */
async function decodeAll(jobs: readonly ImageJob[], mayDefer: boolean): Promise<Map<ImageJob, FlatImage | undefined>> {
  const batches: ImageJob[][] = [];
  let batchPixels = Infinity;
  for (const job of jobs) {
    const { width, height } = (await job.opened) ?? NO_SIZE;
    if (batchPixels + width * height > MAX_PIXELS_AT_ONCE) {
      batches.push([]);
      batchPixels = 0;
    }
    batches.at(-1)?.push(job);
    batchPixels += width * height;
  }
  const images = new Map<ImageJob, FlatImage | undefined>();
  for (const batch of batches)
    await Promise.all(batch.map(async (job) => images.set(job, await job.flatImage(mayDefer))));
  return images;
}

const NO_SIZE: Size = { width: 0, height: 0 };

const bytesOf = (sizes: readonly Size[]): number =>
  sizes.reduce((sum, { width, height }) => sum + 4 * width * height, 0);

function samplingOf(texture: Texture): Omit<FlatTexture, 'image' | 'srgb'> {
  const { offset, repeat, rotation, center } = texture;
  const matrix = texture.matrixAutoUpdate
    ? new Matrix3().setUvTransform(offset.x, offset.y, repeat.x, repeat.y, rotation, center.x, center.y)
    : texture.matrix;
  // Adding 0 turns −0 into 0.
  const [a, b, , c, d, , e, f] = matrix.elements.map((element) => Math.fround(element) + 0);
  return {
    uvSet: texture.channel ?? 0,
    transform: [a, b, c, d, e, f],
    wrapU: WRAPS[texture.wrapS] ?? 'repeat',
    wrapV: WRAPS[texture.wrapT] ?? 'repeat',
    filter: texture.magFilter === NearestFilter ? 'nearest' : 'linear',
  };
}
