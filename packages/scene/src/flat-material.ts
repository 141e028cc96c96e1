/** Linear sRGB. */
export type Rgb = readonly [r: number, g: number, b: number];

/** Eight-bit rgba with straight alpha. Row 0 is at v = 0. */
export interface FlatImage {
  width: number;
  height: number;
  /** Empty if the image is `deferred`. */
  rgba: Uint8Array;
  deferred?: DeferredImage;
}

/** An image that is decoded only while it is packed, so that a scene's images are never all in memory. */
export interface DeferredImage {
  /** The same, in any process, only for the same pixels. */
  key: string;
  /** It may reject with `DamagedTexture`. */
  decode(): Promise<Uint8Array>;
  /** A small copy of an image that glows, by which lights are weighed. */
  preview?: FlatImage;
}

export type Wrap = 'repeat' | 'clamp' | 'mirror';

export interface FlatTexture {
  image: FlatImage;
  /** Whether rgb is sRGB-encoded. Alpha is always linear. */
  srgb: boolean;
  /** An index into the mesh's `uvs`. A mesh that lacks the set reads (0, 0). */
  uvSet: number;
  /** u' = a·u + c·v + e and v' = b·u + d·v + f. */
  transform: readonly [a: number, b: number, c: number, d: number, e: number, f: number];
  wrapU: Wrap;
  wrapV: Wrap;
  filter: 'linear' | 'nearest';
}

/** Each slot reads the channels that glTF gives it; `alpha` is three.js's alphaMap, and reads green. */
export type TextureSlot =
  | 'baseColor'
  | 'alpha'
  | 'metallic'
  | 'roughness'
  | 'normal'
  | 'emissive'
  | 'specular'
  | 'specularColor'
  | 'transmission'
  | 'clearcoat'
  | 'clearcoatRoughness'
  | 'clearcoatNormal'
  | 'sheenColor'
  | 'sheenRoughness'
  | 'iridescence'
  | 'iridescenceThickness'
  | 'anisotropy'
  | 'diffuseTransmission'
  | 'diffuseTransmissionColor';

/** Which light passes a surface that the camera and mirrors still see. */
export type LightPassage = 'none' | 'from-behind' | 'both-ways';

/** A ray is from the camera, towards a light, or named after the scattering that it comes from. */
export type RayKind = 'camera' | 'shadows' | 'reflections' | 'refractions' | 'diffuse';

/** glTF's metallic-roughness material with its KHR_materials extensions. Fields mean what glTF's factors mean. */
export interface FlatMaterial {
  /** What Cryptomatte calls it. */
  name?: string;
  /** A shadow catcher shows only the shadows that fall on it; to the rest of the scene it is its base colour. */
  shading: 'lit' | 'unlit' | 'shadow-catcher';
  hiddenFrom?: readonly RayKind[];
  /** The camera sees a hole in the picture in its place. */
  holdout?: boolean;
  doubleSided: boolean;
  lightPassage: LightPassage;
  /** It wins over other surfaces in the same place, as with a negative `polygonOffset`. */
  isDecal: boolean;
  alphaMode: 'opaque' | 'mask' | 'blend';
  alphaCutoff: number;
  /** With `blend`, alpha below this counts as 0. */
  blendCutoff: number;
  baseColor: Rgb;
  alpha: number;
  metallic: number;
  roughness: number;
  /** Emissive strength included. */
  emissive: Rgb;
  /**
   * Scales the map's x and y. With a mesh's own tangents, x follows the tangent and y the bitangent; without them,
   * x follows increasing u and y increasing v, so glTF's convention makes y negative.
   */
  normalScale: readonly [x: number, y: number];
  ior: number;
  specular: number;
  specularColor: Rgb;
  transmission: number;
  diffuseTransmission: number;
  diffuseTransmissionColor: Rgb;
  /** 0 is a thin wall; anything more makes the mesh the boundary of a volume. */
  thickness: number;
  /** If set, light goes straight through this glass as through a pane so thick. The camera still sees it refract. */
  slabThickness?: number;
  attenuationColor: Rgb;
  attenuationDistance: number;
  dispersion: number;
  clearcoat: number;
  clearcoatRoughness: number;
  clearcoatNormalScale: readonly [x: number, y: number];
  sheenColor: Rgb;
  sheenRoughness: number;
  iridescence: number;
  iridescenceIor: number;
  iridescenceThicknessNm: readonly [minimum: number, maximum: number];
  anisotropy: number;
  anisotropyRotationRadians: number;
  textures: Partial<Record<TextureSlot, FlatTexture>>;
}
