import { exp4 } from '../../math/functions';
import { mix, safeSqrt, square } from '../../math/scalar';
import {
  average,
  div,
  getW,
  getX,
  getY,
  getZ,
  lerp,
  maxComponent,
  mul,
  negate,
  scale,
  splat,
  sub,
} from '../../math/vector';
import { state } from '../../render/state';
import type { Bsdf } from '../bsdf';
import { schlick } from '../fresnel';
import { filmReflectance } from '../iridescence';
import { Lobe } from '../lobes/lobe';
import { type Material, MaterialFlag, textureColor, textureData } from '../material';
import { anisotropyDirection, reflectingNormal } from '../normals';
import type { Surface } from '../surface';

/** How much more often than its albedo suggests a faint mirror is sampled. */
const SHARP_BOOST: f32 = 2;

/** The blend of metal and dielectric, which `weight` of the light reaches. */
export function addBase(bsdf: Bsdf, material: Material, surface: Surface, weight: f32): void {
  // glTF keeps roughness and metalness in one image, which need be read only once.
  const roughnessTexel = textureData(material.roughnessTexture, surface);
  const metallicTexel =
    material.metallicTexture === material.roughnessTexture
      ? roughnessTexel
      : textureData(material.metallicTexture, surface);
  const metallic = material.metallic * getZ(metallicTexel);
  prepareFacets(bsdf, material, surface, material.roughness * getY(roughnessTexel));

  const specular = bsdf.specular;
  if (metallic > 0) addMetal(bsdf, material, surface, weight * metallic);
  if (metallic < 1) addDielectric(bsdf, material, surface, weight * (1 - metallic));
  // A faint, sharp reflection holds more than its share of the noise, since it shows the brightest things unblurred.
  const albedo = average(specular.albedo());
  bsdf.include(Lobe.Specular, albedo * (1 + SHARP_BOOST * (1 - specular.roughness) * (1 - albedo)), specular.isSmooth);
  bsdf.receiveAbout(specular.normal, specular.isSmooth);
}

/** @inline */
function isSlab(bsdf: Bsdf, material: Material): bool {
  return material.has(MaterialFlag.Slab) && !bsdf.hasInterior;
}

/** @inline */
function prepareFacets(bsdf: Bsdf, material: Material, surface: Surface, roughness: f32): void {
  const normal = reflectingNormal(bsdf.normal, bsdf.facingNormal, bsdf.wo);
  const isFlat = isSlab(bsdf, material);
  if (material.anisotropy === 0 || isFlat) {
    bsdf.specular.prepare(normal, bsdf.wo, isFlat ? 0 : roughness);
    return;
  }
  const texel = textureData(material.anisotropyTexture, surface);
  const direction = anisotropyDirection(material, surface, texel);
  bsdf.specular.prepareAnisotropic(normal, bsdf.wo, roughness, direction, material.anisotropy * getZ(texel));
}

/** @inline */
function filmWeight(material: Material, surface: Surface): f32 {
  return material.iridescence > 0 ? material.iridescence * getX(textureData(material.iridescenceTexture, surface)) : 0;
}

/** The film's colour is taken at the viewer's angle to the surface, not to each facet, which keeps the albedo known. */
function film(bsdf: Bsdf, material: Material, surface: Surface, baseF0: v128): v128 {
  const level = getY(textureData(material.iridescenceThicknessTexture, surface));
  const thicknessNm = mix(material.thinnestFilmNm, material.thickestFilmNm, level);
  return filmReflectance(baseF0, material.iridescenceIor, thicknessNm, getZ(bsdf.specular.wo));
}

/** @inline */
function addMetal(bsdf: Bsdf, material: Material, surface: Surface, weight: f32): void {
  const iridescence = filmWeight(material, surface);
  bsdf.specular.addReflector(bsdf.albedo, splat(1), weight * (1 - iridescence));
  if (iridescence === 0) return;
  const reflectance = film(bsdf, material, surface, bsdf.albedo);
  bsdf.specular.addReflector(reflectance, reflectance, weight * iridescence);
}

/** @inline */
function addDielectric(bsdf: Bsdf, material: Material, surface: Surface, weight: f32): void {
  let f90 = splat(material.specular * getW(textureData(material.specularTexture, surface)));
  let f0 = mul(
    f90,
    f32x4.pmin(splat(1), mul(material.dielectricF0, textureColor(material.specularColorTexture, surface))),
  );
  const iridescence = filmWeight(material, surface);
  if (iridescence > 0) {
    const reflectance = film(bsdf, material, surface, f0);
    f0 = lerp(f0, reflectance, iridescence);
    f90 = lerp(f90, reflectance, iridescence);
  }

  let transmission = material.transmission * getX(textureData(material.transmissionTexture, surface));
  if (transmission > 0 && material.has(MaterialFlag.Volume)) {
    bsdf.glass.setFresnel(f0, f90);
    if (isSlab(bsdf, material)) addSlab(bsdf, material, f0, f90, weight * transmission);
    else addGlass(bsdf, material, weight * transmission);
    weight *= 1 - transmission;
    transmission = 0;
  }
  let below = weight * (1 - maxComponent(bsdf.specular.addReflector(f0, f90, weight)));
  if (transmission > 0) addThinWall(bsdf, scale(bsdf.albedo, below * transmission));
  below *= 1 - transmission;
  if (material.diffuseTransmission > 0) below *= 1 - addDiffuseTransmission(bsdf, material, surface, below);
  addDiffuse(bsdf, scale(bsdf.albedo, below));
}

/** KHR_materials_diffuse_transmission. Gives the share of the diffuse light that goes through. */
function addDiffuseTransmission(bsdf: Bsdf, material: Material, surface: Surface, weight: f32): f32 {
  const share = material.diffuseTransmission * getW(textureData(material.diffuseTransmissionTexture, surface));
  const tint = mul(material.diffuseTransmissionColor, textureColor(material.diffuseTransmissionColorTexture, surface));
  const color = scale(tint, weight * share);
  bsdf.diffuseTransmission.prepare(negate(bsdf.normal), color);
  bsdf.include(Lobe.DiffuseTransmission, average(color), false);
  bsdf.receivingNormal = splat(0);
  return share;
}

/** @inline */
export function addDiffuse(bsdf: Bsdf, color: v128): void {
  bsdf.diffuse.prepare(bsdf.normal, color);
  bsdf.include(Lobe.Diffuse, average(color), false);
}

function addThinWall(bsdf: Bsdf, tint: v128): void {
  bsdf.thinWall.prepare(bsdf.wo, tint);
  bsdf.include(Lobe.ThinWall, average(tint), bsdf.specular.isSmooth);
  if (!bsdf.specular.isSmooth) bsdf.receivingNormal = splat(0);
}

/** A whole pane at its first face, with all the reflections between the two. The second face then does nothing. */
function addSlab(bsdf: Bsdf, material: Material, f0: v128, f90: v128, weight: f32): void {
  if (bsdf.fromBehind) {
    addThinWall(bsdf, splat(weight));
    return;
  }
  const cosine = getZ(bsdf.specular.wo);
  const reflectance = maxComponent(schlick(f0, f90, cosine));
  const cosineInside = safeSqrt(1 - (1 - square(cosine)) / square(material.ior));
  const unabsorbed = exp4(scale(material.absorption, -material.slabThickness / (cosineInside + f32.EPSILON)));
  const echo = scale(mul(unabsorbed, unabsorbed), square(reflectance));
  const direct = scale(mul(bsdf.albedo, unabsorbed), square(1 - reflectance));
  const transmitted = div(direct, f32x4.pmax(sub(splat(1), echo), splat(f32.EPSILON)));
  bsdf.specular.addReflector(f0, f90, weight * (1 + average(mul(transmitted, unabsorbed))));
  addThinWall(bsdf, scale(transmitted, weight));
}

function addGlass(bsdf: Bsdf, material: Material, weight: f32): void {
  const ior = state.interior.ior(material);
  // Light crosses the boundary twice, and should take on the base colour once.
  const tint = mul(f32x4.sqrt(bsdf.albedo), state.interior.dispersionTint(material));
  bsdf.glass.prepare(bsdf.fromBehind ? 1 / ior : ior, tint, weight, material.glassTable, bsdf.fromBehind);
  bsdf.include(Lobe.Glass, weight, bsdf.glass.isSmooth);
  if (!bsdf.glass.isSmooth) bsdf.receivingNormal = splat(0);
}
