import {
  ClampToEdgeWrapping,
  Matrix3,
  MirroredRepeatWrapping,
  NearestFilter,
  SRGBColorSpace,
  type Texture,
} from 'three';
import { isPastLimit, messageOf, SceneError } from '../errors.js';
import type { FlatImage, FlatMaterial, FlatTexture, TextureSlot, Wrap } from '../flat-material.js';
import { normalsOfBumps } from '../image/bump.js';
import { flipRows, type OpenImage, type Size } from '../image/pixels.js';
import { type ImageSource, imageSourceOf } from '../image/texture-source.js';
import { LIMITS } from '../limits.js';
import type { WarningListener } from '../options.js';
import { FrameCache } from './frame-cache.js';
import type { Surface } from './materials.js';
import type { Pose } from './pose.js';

/** One image's way to pixels, in two steps so that a scene too large is refused before anything is decoded. */
interface ImageJob {
  name: string;
  opened: Promise<OpenImage | undefined>;
  decode(): Promise<FlatImage | undefined>;
}

interface TextureUse {
  slot: TextureSlot;
  job: ImageJob;
  sampling: Omit<FlatTexture, 'image'>;
  /** What changes in the material if the image cannot be read. A reader may give it in the texture's `userData`. */
  ifMissing?: Partial<FlatMaterial>;
}

interface Conversion {
  flipY: boolean;
  encodeSrgb: boolean;
  /** Set for a bump map, which becomes a normal map. */
  bumpScale?: number;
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
  ) {}

  /** The surfaces' materials with their textures. It has taken all it needs from the scene by the time it returns. */
  async complete(surfaces: readonly Surface[], pose: Pose): Promise<FlatMaterial[]> {
    const uses = surfaces.map(({ maps, bumpScale }) =>
      maps.map(([slot, texture]) => this.use(slot, pose.of(texture), slot === 'normal' ? bumpScale : undefined)),
    );
    this.jobs.endFrame();
    const jobs = [...new Set(uses.flat().map(({ job }) => job))];
    await this.checkSizes(jobs);
    const images = await decodeAll(jobs);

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
    const job = this.jobs.get(source.identity, inputs, () => this.startJob(source, conversion));
    const srgb = encodeSrgb || (COLOR_SLOTS.has(slot) && texture.colorSpace === SRGBColorSpace);
    // An emissive map picks out the parts that glow: without it, they all would.
    const ifMissing = slot === 'emissive' ? { emissive: [0, 0, 0] } : texture.userData.ifMissing;
    return { slot, job, ifMissing, sampling: { srgb, ...samplingOf(texture) } };
  }

  private startJob(source: ImageSource, { flipY, encodeSrgb, bumpScale }: Conversion): ImageJob {
    const giveUp = (error: unknown): undefined => {
      if (isPastLimit(error)) throw error;
      this.warn(`texture "${source.name}" is left out: ${messageOf(error)}`);
    };
    const opened = source.open({ encodeSrgb }).catch(giveUp);
    const decode = async (): Promise<FlatImage | undefined> => {
      const image = await opened;
      if (!image) return undefined;
      const pixels = await image.decode(shrunk(image, this.maxSize));
      const upright = flipY ? flipRows(pixels) : pixels;
      const { width, height, data } = bumpScale === undefined ? upright : normalsOfBumps(upright, bumpScale);
      return { width, height, rgba: data };
    };
    let decoded: Promise<FlatImage | undefined> | undefined;
    return { name: source.name, opened, decode: () => (decoded ??= decode().catch(giveUp)) };
  }

  private async checkSizes(jobs: readonly ImageJob[]): Promise<void> {
    const images = await Promise.all(jobs.map((job) => job.opened));
    const sizesAt = (maxSize: number): Size[] =>
      images.map((image) => (image ? (shrunk(image, maxSize) ?? image) : NO_SIZE));
    const bytesAt = (maxSize: number): number =>
      sizesAt(maxSize).reduce((sum, { width, height }) => sum + 4 * width * height, 0);
    const sizes = sizesAt(this.maxSize);
    const widest = sizes.findIndex(({ width, height }) => Math.max(width, height) > LIMITS.textureSide);
    if (widest < 0 && bytesAt(this.maxSize) <= LIMITS.textureBytes) return;

    // Half the limit leaves room for the geometry.
    let fit: number = LIMITS.textureSide;
    while (bytesAt(fit) > LIMITS.textureBytes / 2) fit /= 2;
    const gibibytes = (bytes: number): string => `${(bytes / 2 ** 30).toFixed(1)} GiB`;
    const problem =
      widest >= 0
        ? `texture "${jobs[widest].name}" is ${sizes[widest].width}x${sizes[widest].height}, and the limit is ${LIMITS.textureSide} a side`
        : `its textures need ${gibibytes(bytesAt(this.maxSize))}, and the limit is ${gibibytes(LIMITS.textureBytes)}`;
    throw new SceneError('too-large', `${this.sceneName}: ${problem}. --max-texture-size ${fit} would fit.`);
  }
}

/** Small images decode side by side and large ones alone, since a decoder needs room beside its result. */
async function decodeAll(jobs: readonly ImageJob[]): Promise<Map<ImageJob, FlatImage | undefined>> {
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
  for (const batch of batches) await Promise.all(batch.map(async (job) => images.set(job, await job.decode())));
  return images;
}

const NO_SIZE: Size = { width: 0, height: 0 };

/** The size that an image must shrink to, or undefined if it fits. */
function shrunk({ width, height }: Size, maxSize: number): Size | undefined {
  const scale = maxSize / Math.max(width, height);
  return scale < 1
    ? { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(height * scale)) }
    : undefined;
}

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
