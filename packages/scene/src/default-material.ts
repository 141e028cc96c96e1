import type { FlatMaterial } from './flat-material.js';

/** Every field at glTF's default, which is a rough white metal. */
export const DEFAULT_MATERIAL: Readonly<FlatMaterial> = {
  shading: 'lit',
  doubleSided: false,
  lightPassage: 'none',
  isDecal: false,
  alphaMode: 'opaque',
  alphaCutoff: 0.5,
  blendCutoff: 0,
  baseColor: [1, 1, 1],
  alpha: 1,
  metallic: 1,
  roughness: 1,
  emissive: [0, 0, 0],
  normalScale: [1, 1],
  ior: 1.5,
  specular: 1,
  specularColor: [1, 1, 1],
  transmission: 0,
  diffuseTransmission: 0,
  diffuseTransmissionColor: [1, 1, 1],
  thickness: 0,
  attenuationColor: [1, 1, 1],
  attenuationDistance: Number.POSITIVE_INFINITY,
  dispersion: 0,
  clearcoat: 0,
  clearcoatRoughness: 0,
  clearcoatNormalScale: [1, 1],
  sheenColor: [0, 0, 0],
  sheenRoughness: 0,
  iridescence: 0,
  iridescenceIor: 1.3,
  iridescenceThicknessNm: [100, 400],
  anisotropy: 0,
  anisotropyRotationRadians: 0,
  textures: {},
};

/** What a dielectric of the default index reflects head on. `specularColor` scales it, and may exceed 1. */
export const DIELECTRIC_REFLECTANCE = 0.04;

/** The kernel takes anything smoother for a mirror. */
export const MIRROR_ROUGHNESS = 0.0317;
