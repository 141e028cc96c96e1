import { splat } from '../math/vector';
import { bytesOf } from '../memory';
import { bindTextures, type Texture } from '../texture/texture';
import type { Surface } from './surface';

// The materials blob, which src/pack/material/index.ts writes: a header, the sRGB table, the materials, and then the
// textures and albedo tables that they name by offset. Offset 0 means none.

export const SRGB_TABLE_OFFSET = 64;
export const MATERIALS_OFFSET = SRGB_TABLE_OFFSET + 256 * 4;

export enum MaterialFlag {
  /** `emission` can be other than black. */
  Emissive = 1 << 0,
  /** Single-sided and opaque: camera rays pass through its back. */
  CulledFromBehind = 1 << 1,
  /** Rays must ask for its `opacity`. */
  HasAlpha = 1 << 2,
  /** A smooth thin wall: shadow rays go on through it, dimmed by `shadowTransmittance`. */
  SeeThrough = 1 << 3,
  NeedsTangents = 1 << 4,
  ShadowCatcher = 1 << 5,
  DoubleSided = 1 << 6,
  AlphaMask = 1 << 7,
  Unlit = 1 << 8,
  /** Has no lobe but the diffuse one. */
  Lambert = 1 << 9,
  /** The mesh bounds a volume, and refracts. */
  Volume = 1 << 10,
  /** Light passes it from behind, or from in front. The camera and mirrors still see it. */
  OpenFromBehind = 1 << 11,
  OpenFromFront = 1 << 12,
  /** Glass that light goes straight through, as through a pane. Paths that form an image are still refracted. */
  Slab = 1 << 13,
  /** The camera sees a hole in the picture in its place. */
  Holdout = 1 << 14,
  // Rays of one kind pass it by. Those that leave a surface are named after how they did.
  HiddenFromCamera = 1 << 15,
  HiddenFromShadows = 1 << 16,
  HiddenFromReflections = 1 << 17,
  HiddenFromRefractions = 1 << 18,
  HiddenFromDiffuse = 1 << 19,
}

/** glTF's factors and textures. A field named as in `FlatMaterial`, or as a slot with `Texture`, is filled in from it. */
@unmanaged
export class Material {
  /** rgba. */
  baseColor: v128;
  /** Reflectance at normal incidence: that of the index of refraction, times the specular colour. */
  dielectricF0: v128;
  flags: u32;
  /** How many of a surface's UV sets the material reads. */
  uvSetCount: u32;
  tangentUvSet: u32;
  alphaCutoff: f32;
  /** A factor just over 1 on its distance, which decides between surfaces in the same place. */
  depthBias: f32;
  metallic: f32;
  roughness: f32;
  specular: f32;
  transmission: f32;
  clearcoat: f32;
  sheenRoughness: f32;
  iridescence: f32;
  anisotropy: f32;

  baseColorTexture: u32;
  alphaTexture: u32;
  metallicTexture: u32;
  roughnessTexture: u32;
  normalTexture: u32;
  emissiveTexture: u32;
  specularTexture: u32;
  specularColorTexture: u32;
  transmissionTexture: u32;
  clearcoatTexture: u32;
  clearcoatRoughnessTexture: u32;
  clearcoatNormalTexture: u32;
  sheenColorTexture: u32;
  sheenRoughnessTexture: u32;
  iridescenceTexture: u32;
  iridescenceThicknessTexture: u32;
  anisotropyTexture: u32;
  diffuseTransmissionTexture: u32;
  diffuseTransmissionColorTexture: u32;

  diffuseTransmission: f32;
  blendCutoff: f32;
  ior: f32;
  /** 20 over the Abbe number. */
  dispersion: f32;
  clearcoatRoughness: f32;
  iridescenceIor: f32;
  thinnestFilmNm: f32;
  thickestFilmNm: f32;
  anisotropyTurns: f32;
  normalScaleX: f32;
  normalScaleY: f32;
  clearcoatNormalScaleX: f32;
  clearcoatNormalScaleY: f32;
  /** The albedo table of rough glass of this index; 0 where refraction is never rough. */
  glassTable: u32;
  slabThickness: f32;
  /** Its Cryptomatte id. */
  id: f32;

  emissive: v128;
  sheenColor: v128;
  diffuseTransmissionColor: v128;
  /** Per unit of distance inside the volume. */
  absorption: v128;

  /** @inline */
  has(flag: MaterialFlag): bool {
    return (this.flags & flag) !== 0;
  }

  /**
   * Rays run against the light, so one that meets the back looks for light that arrives at the front.
   * @inline
   */
  passesLight(meetsBack: bool): bool {
    return this.has(meetsBack ? MaterialFlag.OpenFromFront : MaterialFlag.OpenFromBehind);
  }
}

/** The offsets of the albedo tables that all materials share. */
@unmanaged
export class SharedTables {
  ggx: u32;
  /** The first of twelve. */
  anisotropic: u32;
  sheen: u32;
}

let blob: usize = 0;

/** Points this thread at a scene's materials blob, and at a table of its images' addresses. */
export function bindMaterials(address: usize, imageTable: usize): void {
  blob = address;
  bindTextures(address + SRGB_TABLE_OFFSET, imageTable);
}

/** @inline */
export function materialAt(index: u32): Material {
  return changetype<Material>(blob + MATERIALS_OFFSET + index * bytesOf<Material>());
}

/** @inline */
export function sharedTables(): SharedTables {
  return changetype<SharedTables>(blob);
}

/** @inline */
export function inMaterialBlob<T>(offset: u32): T {
  return changetype<T>(blob + offset);
}

/**
 * A texture's linear colour; white if there is no texture.
 * @inline
 */
export function textureColor(texture: u32, surface: Surface): v128 {
  return texture === 0 ? splat(1) : inMaterialBlob<Texture>(texture).color(surface);
}

/**
 * A texture's four channels as stored; all ones if there is no texture.
 * @inline
 */
export function textureData(texture: u32, surface: Surface): v128 {
  return texture === 0 ? splat(1) : inMaterialBlob<Texture>(texture).data(surface);
}
