import type { Surface } from '../material/surface';
import { add, clamp4, mul, scale, splat, splatX, splatY, sub } from '../math/vector';
import { addressIn } from '../paging/table';
import { blend, Wrapping } from './bilinear';

const TEXEL_BYTES = 4;
/** An image is stored in upright strips of this width, so that a page or a cache line holds texels that are near in both directions. */
export const STRIP_TEXELS: u32 = 32;
const STRIP_ROW_BYTES: u32 = STRIP_TEXELS * TEXEL_BYTES;
const BYTE_TO_UNIT: f32 = 1.0 / 255.0;

/** 256 floats: the linear value of each sRGB byte. */
let srgbTable: usize = 0;
/** The address of each image, or in the paged build its first page. */
let imageTable: usize = 0;

export function bindTextures(srgb: usize, images: usize): void {
  srgbTable = srgb;
  imageTable = images;
}

/** @inline */
function linearTexel(address: usize): v128 {
  return f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_u(i16x8.extend_low_i8x16_u(v128.load32_zero(address))));
}

/** @inline */
function srgbEntry(address: usize): usize {
  return srgbTable + ((<usize>load<u8>(address)) << 2);
}

/** @inline */
function srgbTexel(address: usize): v128 {
  const red = v128.load32_zero(srgbEntry(address));
  return v128.load32_lane(srgbEntry(address + 2), v128.load32_lane(srgbEntry(address + 1), red, 1), 2);
}

/** One use of an image, whose own blob is strips of 8-bit rgba. src/pack/texture.ts writes it. */
@unmanaged
export class Texture extends Wrapping {
  /** The texel position of (u, v) is u × `perU` + v × `perV` + `origin`; whole numbers are texels' centres. */
  perU: v128;
  perV: v128;
  origin: v128;
  /** 1, or 0 for nearest-texel filtering. */
  smoothing: v128;
  image: u32;
  stripBytes: u32;
  uvSet: u32;
  srgb: bool;

  /** Linear rgb. The fourth lane is alpha only in a texture that is not sRGB. */
  color(surface: Surface): v128 {
    return this.srgb ? this.filter(surface, true) : this.filter(surface, false);
  }

  /** The four channels as stored, from 0 to 1. Alpha tests use this: it is the cheaper lookup. */
  data(surface: Surface): v128 {
    return this.filter(surface, false);
  }

  /** @inline */
  private columnOffset(x: u32): u32 {
    return (x / STRIP_TEXELS) * this.stripBytes + (x % STRIP_TEXELS) * TEXEL_BYTES;
  }

  /** @inline */
  private filter(surface: Surface, decodeSrgb: bool): v128 {
    const uv = v128.load64_zero(changetype<usize>(surface) + offsetof<Surface>('uv01') + (this.uvSet << 3));
    const position = add(add(mul(splatX(uv), this.perU), mul(splatY(uv), this.perV)), this.origin);
    const corner = f32x4.floor(position);
    const fraction = clamp4(sub(position, corner), splat(0), this.smoothing);
    const indices = this.indices(corner);
    const image = load<usize>(imageTable + (this.image << 2));
    const left = this.columnOffset(i32x4.extract_lane(indices, 0));
    const right = this.columnOffset(i32x4.extract_lane(indices, 2));
    const top = i32x4.extract_lane(indices, 1) * STRIP_ROW_BYTES;
    const bottom = i32x4.extract_lane(indices, 3) * STRIP_ROW_BYTES;
    // glTF filters after decoding.
    if (decodeSrgb) {
      const topLeft = srgbTexel(addressIn(image, top + left));
      return blend(
        topLeft,
        srgbTexel(addressIn(image, top + right)),
        srgbTexel(addressIn(image, bottom + left)),
        srgbTexel(addressIn(image, bottom + right)),
        fraction,
      );
    }
    const topLeft = linearTexel(addressIn(image, top + left));
    const bytes = blend(
      topLeft,
      linearTexel(addressIn(image, top + right)),
      linearTexel(addressIn(image, bottom + left)),
      linearTexel(addressIn(image, bottom + right)),
      fraction,
    );
    return scale(bytes, BYTE_TO_UNIT);
  }
}
