import {
  BackSide,
  type Color,
  DoubleSide,
  type Material,
  type MeshLambertMaterial,
  type MeshPhongMaterial,
  type MeshPhysicalMaterial,
  type MeshStandardMaterial,
  NormalBlending,
  ObjectSpaceNormalMap,
  type ShadowMaterial,
  type Texture,
  type Vector2,
} from 'three';
import { isBlack, rgbOf } from '../color.js';
import { DEFAULT_MATERIAL, DIELECTRIC_REFLECTANCE } from '../default-material.js';
import type { FlatMaterial, Rgb, TextureSlot } from '../flat-material.js';
import type { WarningListener } from '../options.js';
import { label } from '../warnings.js';
import type { MeshNeeds } from './meshes.js';
import { is } from './objects.js';

/** A material whose textures are still three's. */
export interface Surface {
  material: FlatMaterial;
  maps: [TextureSlot, Texture][];
  /** Set if the normal slot holds a bump map. */
  bumpScale?: number;
  /** The same from frame to frame. */
  id: string;
  /** A shader of the author's own, which takes no light unless it asks for it. */
  isShader: boolean;
  needs: MeshNeeds;
}

/** Any of three's mesh materials: each has some of these properties. */
type AnyMaterial = Material &
  Partial<Omit<MeshPhysicalMaterial & Pick<MeshPhongMaterial, 'specularMap'>, keyof Material>> &
  DiffuseTransmission;

/** three has no such properties. Our glTF reader sets them. */
export interface DiffuseTransmission {
  diffuseTransmission?: number;
  diffuseTransmissionColor?: Color;
  diffuseTransmissionMap?: Texture;
  diffuseTransmissionColorMap?: Texture;
}

type Maps = Partial<Record<TextureSlot, Texture | null | false>>;

const GREY: Rgb = [0.5, 0.5, 0.5];
const LAMBERT = { metallic: 0, roughness: 1, specular: 0 };
const UNLIT_KINDS = ['isMeshBasicMaterial', 'isPointsMaterial', 'isLineBasicMaterial'];
const UNDRAWN_PROPERTIES = [
  'displacementMap',
  'envMap',
  'lightMap',
  'wireframe',
  'diffuseRoughness',
  'retroreflectivity',
];

const unit = (value: number): number => (value > 0 ? Math.min(value, 1) : 0);
const pair = (scale: Vector2 | undefined): [number, number] => [scale?.x ?? 1, scale?.y ?? 1];

export function surfaceOf(source: AnyMaterial, warn: WarningListener): Surface {
  warnOfUndrawn(source, warn);
  const material = { ...DEFAULT_MATERIAL, ...commonFields(source), ...modelFields(source, warn) };
  const maps = Object.entries(mapsOf(source, material)).filter(([, map]) => map) as Surface['maps'];
  const isBumped = hasBumps(source);
  const hasGrain =
    material.anisotropy > 0 || maps.some(([slot]) => (slot === 'normal' && !isBumped) || slot === 'clearcoatNormal');
  const needs = {
    normals: !source.flatShading,
    tangents: hasGrain,
    colors: Boolean(source.vertexColors),
    // Without tangents, the direction of the grain comes from the first UV set.
    uvSets: Math.max(hasGrain ? 1 : 0, ...maps.map(([, map]) => (map.channel ?? 0) + 1)),
    insideOut: source.side === BackSide,
  };
  const isShader = 'isShaderMaterial' in source || 'isNodeMaterial' in source;
  return { material, maps, needs, id: source.uuid, isShader, bumpScale: isBumped ? source.bumpScale : undefined };
}

/** As in three, a normal map wins. */
function hasBumps({ bumpMap, normalMap }: AnyMaterial): boolean {
  return Boolean(bumpMap) && !normalMap;
}

function commonFields(source: AnyMaterial): Partial<FlatMaterial> {
  const blends = source.transparent || source.alphaHash;
  const alphaMode = blends ? 'blend' : source.alphaTest > 0 ? 'mask' : 'opaque';
  return {
    doubleSided: source.side === DoubleSide,
    isDecal: source.polygonOffset && (source.polygonOffsetFactor || source.polygonOffsetUnits) < 0,
    alphaMode,
    blendCutoff: blends ? source.alphaTest : 0,
    alphaCutoff: alphaMode === 'mask' ? source.alphaTest : DEFAULT_MATERIAL.alphaCutoff,
    alpha: alphaMode === 'opaque' ? 1 : unit(source.opacity),
    baseColor: source.color ? rgbOf(source.color) : GREY,
    emissive: source.emissive ? rgbOf(source.emissive, source.emissiveIntensity) : DEFAULT_MATERIAL.emissive,
    diffuseTransmission: unit(source.diffuseTransmission ?? 0),
    diffuseTransmissionColor: source.diffuseTransmissionColor
      ? rgbOf(source.diffuseTransmissionColor)
      : DEFAULT_MATERIAL.diffuseTransmissionColor,
    normalScale: pair(hasBumps(source) ? undefined : source.normalScale),
  };
}

function modelFields(source: Material, warn: WarningListener): Partial<FlatMaterial> {
  if (is<MeshStandardMaterial>(source, 'isMeshStandardMaterial')) {
    const layers = is<MeshPhysicalMaterial>(source, 'isMeshPhysicalMaterial') ? physicalFields(source) : {};
    return { metallic: unit(source.metalness), roughness: unit(source.roughness), ...layers };
  }
  if (is<MeshPhongMaterial>(source, 'isMeshPhongMaterial')) return phongFields(source);
  if (UNLIT_KINDS.some((kind) => kind in source)) return { ...LAMBERT, shading: 'unlit' };
  if (is<ShadowMaterial>(source, 'isShadowMaterial')) return SHADOW_CATCHER;
  if (!is<MeshLambertMaterial>(source, 'isMeshLambertMaterial')) {
    warn(`${source.type} cannot be path-traced; ${label('material', source)} is drawn matte instead`);
  }
  return LAMBERT;
}

export const SHADOW_CATCHER = {
  ...LAMBERT,
  shading: 'shadow-catcher',
  baseColor: GREY,
  alphaMode: 'opaque',
  alpha: 1,
} as const;

/** The GGX roughness whose highlight is as wide as a Blinn-Phong exponent's (Walter et al. 2007: α² = 2 / (n + 2)). */
export function roughnessOfShininess(shininess: number): number {
  return Math.sqrt(Math.sqrt(2 / (Math.max(0, shininess) + 2)));
}

function phongFields(source: MeshPhongMaterial): Partial<FlatMaterial> {
  const specularColor = rgbOf(source.specular, 1 / DIELECTRIC_REFLECTANCE);
  return isBlack(specularColor)
    ? LAMBERT
    : { metallic: 0, roughness: roughnessOfShininess(source.shininess), specularColor };
}

function physicalFields(source: MeshPhysicalMaterial): Partial<FlatMaterial> {
  // Older copies of three keep the film's thickness as a range.
  const { iridescenceThicknessRange: older } = (source.iridescenceThicknessMinimum === undefined ? source : {}) as {
    iridescenceThicknessRange?: [number, number];
  };
  return {
    ior: source.ior,
    specular: unit(source.specularIntensity),
    specularColor: rgbOf(source.specularColor),
    transmission: unit(source.transmission),
    thickness: source.thickness,
    attenuationColor: rgbOf(source.attenuationColor),
    attenuationDistance: source.attenuationDistance || Infinity,
    dispersion: source.dispersion ?? 0,
    clearcoat: unit(source.clearcoat),
    clearcoatRoughness: unit(source.clearcoatRoughness),
    clearcoatNormalScale: pair(source.clearcoatNormalScale),
    sheenColor: rgbOf(source.sheenColor, source.sheen),
    sheenRoughness: unit(source.sheenRoughness),
    iridescence: unit(source.iridescence),
    iridescenceIor: source.iridescenceIOR,
    iridescenceThicknessNm: older
      ? [...older]
      : [source.iridescenceThicknessMinimum, source.iridescenceThicknessMaximum],
    anisotropy: unit(source.anisotropy),
    anisotropyRotationRadians: source.anisotropyRotation ?? 0,
  };
}

/** Only the maps that can change the picture: one whose factor is zero is never decoded. */
function mapsOf(source: AnyMaterial, flat: FlatMaterial): Maps {
  // A point's map is a sprite, and a point here is a solid.
  if ('isPointsMaterial' in source) return {};
  const hasSheen = !isBlack(flat.sheenColor);
  return {
    baseColor: source.map,
    alpha: flat.alphaMode !== 'opaque' && source.alphaMap,
    metallic: flat.metallic > 0 && source.metalnessMap,
    roughness: flat.roughness > 0 && source.roughnessMap,
    normal: hasBumps(source) ? source.bumpMap : source.normalMapType !== ObjectSpaceNormalMap && source.normalMap,
    emissive: !isBlack(flat.emissive) && source.emissiveMap,
    specular: flat.specular > 0 && source.specularIntensityMap,
    specularColor: flat.specular > 0 && (source.specularColorMap ?? source.specularMap),
    transmission: flat.transmission > 0 && source.transmissionMap,
    clearcoat: flat.clearcoat > 0 && source.clearcoatMap,
    clearcoatRoughness: flat.clearcoat > 0 && source.clearcoatRoughnessMap,
    clearcoatNormal: flat.clearcoat > 0 && source.clearcoatNormalMap,
    sheenColor: hasSheen && source.sheenColorMap,
    sheenRoughness: hasSheen && source.sheenRoughnessMap,
    iridescence: flat.iridescence > 0 && source.iridescenceMap,
    iridescenceThickness: flat.iridescence > 0 && source.iridescenceThicknessMap,
    anisotropy: flat.anisotropy > 0 && source.anisotropyMap,
    diffuseTransmission: flat.diffuseTransmission > 0 && source.diffuseTransmissionMap,
    diffuseTransmissionColor: flat.diffuseTransmission > 0 && source.diffuseTransmissionColorMap,
  };
}

function warnOfUndrawn(source: AnyMaterial, warn: WarningListener): void {
  const undrawn = UNDRAWN_PROPERTIES.filter((property) => source[property as keyof AnyMaterial]);
  if (source.clippingPlanes?.length) undrawn.push('clippingPlanes');
  if (source.normalMap && source.normalMapType === ObjectSpaceNormalMap) undrawn.push('an object-space normalMap');
  if (source.transparent && source.blending !== NormalBlending) undrawn.push('blending');
  for (const property of undrawn) warn(`${property} in materials is not supported, and is ignored`);
}
