import type { FlatMaterial, RayKind, Rgb } from '@rayfabric/scene';
import { MIRROR_ROUGHNESS } from '@rayfabric/scene/default-material';
import { MaterialFlag } from '../../generated/layouts.js';

// What follows from a material's factors and textures, settled once so that the kernel need not ask at every hit.

type Flag = keyof typeof MaterialFlag;

/** When a material has each of the kernel's flags. */
const FLAGS: Record<Flag, (material: FlatMaterial) => boolean> = {
  Emissive: (material) => isEmitter(material) || material.shading === 'unlit',
  CulledFromBehind: (material) => !material.doubleSided && material.transmission === 0,
  HasAlpha: (material) => material.alphaMode !== 'opaque',
  SeeThrough: (material) => material.transmission > 0 && !isVolume(material) && canBeSmooth(material),
  NeedsTangents: (material) => tangentTexture(material) !== undefined || material.anisotropy > 0,
  ShadowCatcher: (material) => material.shading === 'shadow-catcher',
  DoubleSided: (material) => material.doubleSided,
  AlphaMask: (material) => material.alphaMode === 'mask',
  Unlit: (material) => material.shading === 'unlit',
  Lambert: isLambert,
  Volume: isVolume,
  OpenFromBehind: (material) => material.lightPassage !== 'none',
  OpenFromFront: (material) => material.lightPassage === 'both-ways',
  Slab: (material) => material.slabThickness !== undefined,
  Holdout: (material) => Boolean(material.holdout),
  HiddenFromCamera: hiddenFrom('camera'),
  HiddenFromShadows: hiddenFrom('shadows'),
  HiddenFromReflections: hiddenFrom('reflections'),
  HiddenFromRefractions: hiddenFrom('refractions'),
  HiddenFromDiffuse: hiddenFrom('diffuse'),
};

function hiddenFrom(kind: RayKind): (material: FlatMaterial) => boolean {
  return (material) => material.hiddenFrom?.includes(kind) ?? false;
}

/** Stands for the infinite index that glTF writes as 0. */
const MAX_IOR = 1e4;

export function flagsOf(material: FlatMaterial): number {
  const holding = (Object.keys(FLAGS) as Flag[]).filter((flag) => FLAGS[flag](material));
  return holding.reduce((flags, flag) => flags | MaterialFlag[flag], 0);
}

/** Whether a material's triangles are sampled as lights. Unlit ones glow, but only paths that hit them see it. */
export function isEmitter(material: FlatMaterial): boolean {
  return material.shading === 'lit' && material.emissive.some((channel) => channel > 0);
}

export function isVolume(material: FlatMaterial): boolean {
  return material.transmission > 0 && material.thickness > 0;
}

export function hasSheen(material: FlatMaterial): boolean {
  return material.sheenColor.some((channel) => channel > 0);
}

export function isLambert(material: FlatMaterial): boolean {
  if (material.shading !== 'lit') return material.shading === 'shadow-catcher';
  const { metallic, specular, transmission, diffuseTransmission, clearcoat, iridescence } = material;
  return (
    metallic + specular + transmission + diffuseTransmission + clearcoat + iridescence === 0 && !hasSheen(material)
  );
}

export function canBeRough(material: FlatMaterial): boolean {
  return material.roughness > 0 || material.anisotropy > 0;
}

function canBeSmooth(material: FlatMaterial): boolean {
  return material.roughness < MIRROR_ROUGHNESS || material.textures.roughness !== undefined;
}

/** The texture whose UV set gives the tangents of a mesh that has none. */
export function tangentTexture({ textures }: FlatMaterial) {
  return textures.normal ?? textures.clearcoatNormal ?? textures.anisotropy;
}

const within = (value: number, greatest: number) => (value > 0 ? Math.min(value, greatest) : 0);
const unit = (value: number) => within(value, 1);
const color = ([r, g, b]: Rgb, greatest: number): Rgb => [
  within(r, greatest),
  within(g, greatest),
  within(b, greatest),
];

/** Holds each factor to the range that glTF allows: beyond it a surface would gain energy, or give NaN. */
export function withValidFactors(material: FlatMaterial): FlatMaterial {
  const lit = material.shading === 'lit';
  return {
    ...material,
    baseColor: color(material.baseColor, material.shading === 'unlit' ? 1e30 : 1),
    emissive: color(material.emissive, 1e30),
    specularColor: color(material.specularColor, 1e30),
    sheenColor: color(material.sheenColor, 1),
    attenuationColor: color(material.attenuationColor, 1),
    alpha: unit(material.alpha),
    metallic: unit(material.metallic),
    roughness: unit(material.roughness),
    specular: unit(material.specular),
    transmission: lit ? unit(material.transmission) : 0,
    diffuseTransmission: unit(material.diffuseTransmission),
    diffuseTransmissionColor: color(material.diffuseTransmissionColor, 1),
    clearcoat: unit(material.clearcoat),
    clearcoatRoughness: unit(material.clearcoatRoughness),
    sheenRoughness: unit(material.sheenRoughness),
    iridescence: unit(material.iridescence),
    anisotropy: unit(material.anisotropy),
    dispersion: within(material.dispersion, 20),
    ior: material.ior === 0 ? MAX_IOR : Math.max(1, within(material.ior, MAX_IOR)),
    iridescenceIor: Math.max(1, within(material.iridescenceIor, MAX_IOR)),
  };
}

/** About a hundred times the rounding error of a distance. */
const DEPTH_STEP = 2 ** -17;

/** Of surfaces in the same place, decals and blended ones win, and then the later in the list, as in a rasteriser. */
export function depthBiasOf({ isDecal, alphaMode }: FlatMaterial, index: number, count: number): number {
  const layer = isDecal || alphaMode === 'blend' ? 0 : 2;
  return 1 + DEPTH_STEP * (layer + (count - 1 - index) / count);
}
