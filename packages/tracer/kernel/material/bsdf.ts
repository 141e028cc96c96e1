import { dot, splat } from '../math/vector';
import type { DiffuseLobe } from './lobes/diffuse';
import type { GlassLobe } from './lobes/glass';
import { Lobe, SLOT_BYTES } from './lobes/lobe';
import type { SheenLobe } from './lobes/sheen';
import type { SpecularLobe } from './lobes/specular';
import type { ThinWallLobe } from './lobes/thin-wall';
import type { Material } from './material';

export enum Scatter {
  Diffuse,
  Glossy,
  /** A mirror reflection or a sharp refraction, which light sampling cannot find. */
  Specular,
  /** Straight on through a smooth thin wall, as shadow rays also go. */
  Straight,
}

const GLASS_LOBES: u32 = (1 << Lobe.ThinWall) | (1 << Lobe.Glass);
const TRANSMITTING_LOBES: u32 = GLASS_LOBES | (1 << Lobe.DiffuseTransmission);

export const BSDF_BYTES = (2 + Lobe.Count) * SLOT_BYTES;

/** The lobes that one point of a surface shows to one viewer. `prepareBsdf` fills it in. */
@unmanaged
export class Bsdf {
  /** The surface's overall colour and its shading normal, as a denoiser wants them. */
  albedo: v128;
  normal: v128;
  /** Only light from above this normal's horizon matters; zero if light from any side may. */
  receivingNormal: v128;
  /** The geometric normal, on the viewer's side. */
  facingNormal: v128;
  wo: v128;

  /** What `sampleBsdf` found: the weight is the BSDF times the cosine, over the density. */
  direction: v128;
  weight: v128;
  event: Scatter;
  /** Per solid angle, of the direction last sampled or evaluated. */
  pdf: f32;

  material: Material;
  /** A bit for each lobe that is present, and for each of those that is not smooth. */
  lobes: u32;
  roughLobes: u32;
  totalChance: f32;
  fromBehind: bool;
  /** Whether the path's `Interior` applies. A ray that goes straight through panes is never inside one. */
  hasInterior: bool;

  /** @inline */
  get scatters(): bool {
    return this.lobes !== 0;
  }

  /**
   * Whether sampling a light can bring anything.
   * @inline
   */
  get isDiffuseOrGlossy(): bool {
    return this.roughLobes !== 0;
  }

  /** @inline */
  get transmits(): bool {
    return (this.lobes & TRANSMITTING_LOBES) !== 0;
  }

  /**
   * Whether a ray in this direction starts on the far side of the surface. Any other starts on the viewer's side: if a
   * shading normal has sent it below the horizon it meets the surface again, so light neither leaks nor is lost.
   * @inline
   */
  passesThrough(direction: v128): bool {
    return this.transmits && dot(direction, this.facingNormal) < 0;
  }

  /**
   * Whether a ray in this direction goes through glass, or is reflected inside it.
   * @inline
   */
  refracts(direction: v128): bool {
    if (!(this.lobes & GLASS_LOBES)) return false;
    return dot(direction, this.facingNormal) < 0 || (this.fromBehind && this.has(Lobe.Glass));
  }

  /** @inline */
  has(lobe: Lobe): bool {
    return (this.lobes & (1 << lobe)) !== 0;
  }

  /**
   * Makes a prepared lobe part of the BSDF, to be sampled in proportion to `chance`.
   * @inline
   */
  include(lobe: Lobe, chance: f32, isSmooth: bool): void {
    if (!(chance > 0)) return;
    this.lobes |= 1 << lobe;
    if (!isSmooth) this.roughLobes |= 1 << lobe;
    store<f32>(changetype<usize>(this) + (lobe << 2), chance, SLOT_BYTES);
    this.totalChance += chance;
  }

  /**
   * Notes a lobe's normal. A rough lobe about another than the shading normal takes light from below that one's horizon.
   * @inline
   */
  receiveAbout(normal: v128, isSmooth: bool): void {
    if (!isSmooth && (i32x4.bitmask(f32x4.ne(normal, this.normal)) & 0b111) !== 0) this.receivingNormal = splat(0);
  }

  /** @inline */
  chance(lobe: Lobe): f32 {
    return load<f32>(changetype<usize>(this) + (lobe << 2), SLOT_BYTES);
  }

  /** @inline */
  isRough(lobe: Lobe): bool {
    return (this.roughLobes & (1 << lobe)) !== 0;
  }

  /** @inline */
  get diffuse(): DiffuseLobe {
    return this.slot<DiffuseLobe>(Lobe.Diffuse);
  }

  /** @inline */
  get specular(): SpecularLobe {
    return this.slot<SpecularLobe>(Lobe.Specular);
  }

  /** @inline */
  get thinWall(): ThinWallLobe {
    return this.slot<ThinWallLobe>(Lobe.ThinWall);
  }

  /** @inline */
  get glass(): GlassLobe {
    return this.slot<GlassLobe>(Lobe.Glass);
  }

  /** @inline */
  get sheen(): SheenLobe {
    return this.slot<SheenLobe>(Lobe.Sheen);
  }

  /** @inline */
  get clearcoat(): SpecularLobe {
    return this.slot<SpecularLobe>(Lobe.Clearcoat);
  }

  /** @inline */
  get diffuseTransmission(): DiffuseLobe {
    return this.slot<DiffuseLobe>(Lobe.DiffuseTransmission);
  }

  /** @inline */
  private slot<T>(lobe: Lobe): T {
    if (<i32>offsetof<T>() > SLOT_BYTES) ERROR('A lobe has outgrown its slot');
    return changetype<T>(changetype<usize>(this) + (2 + lobe) * SLOT_BYTES);
  }
}
