import { dot, isBlack, mul, negate } from '../../math/vector';
import type { Bsdf } from '../bsdf';
import { type Material, MaterialFlag, textureColor } from '../material';
import { shadingNormal } from '../normals';
import type { Surface } from '../surface';
import { addBase, addDiffuse } from './base';
import { addClearcoat } from './clearcoat';
import { addSheen } from './sheen';

// glTF's material as a stack: clear coat, sheen, then a blend of metal and dielectric, the dielectric being a specular
// layer over diffuse reflection and transmission. Each layer passes down the light that its albedo table says it does
// not reflect, so the stack neither gains energy nor, if it is white, loses any.

/** Reads a material's textures at a surface, and sets up the lobes that it shows towards `wo`. */
export function prepareBsdf(bsdf: Bsdf, material: Material, surface: Surface, wo: v128, hasInterior: bool): void {
  const fromBehind = dot(wo, surface.geometricNormal) < 0;
  const facingNormal = fromBehind ? negate(surface.geometricNormal) : surface.geometricNormal;
  const normal = shadingNormal(
    surface,
    facingNormal,
    material.normalTexture,
    material.normalScaleX,
    material.normalScaleY,
  );
  bsdf.albedo = baseColor(material, surface);
  bsdf.normal = normal;
  bsdf.receivingNormal = normal;
  bsdf.lobes = 0;
  bsdf.roughLobes = 0;
  bsdf.totalChance = 0;
  if (material.has(MaterialFlag.Lambert)) {
    addDiffuse(bsdf, bsdf.albedo);
    return;
  }
  if (material.has(MaterialFlag.Unlit)) return;

  bsdf.facingNormal = facingNormal;
  bsdf.fromBehind = fromBehind;
  bsdf.wo = wo;
  bsdf.material = material;
  bsdf.hasInterior = hasInterior;
  let remaining: f32 = 1;
  if (!(fromBehind && material.has(MaterialFlag.Volume))) {
    if (material.clearcoat > 0) remaining = addClearcoat(bsdf, material, surface);
    if (!isBlack(material.sheenColor)) remaining = addSheen(bsdf, material, surface, remaining);
  }
  addBase(bsdf, material, surface, remaining);
}

/** @inline */
export function baseColor(material: Material, surface: Surface): v128 {
  return mul(mul(material.baseColor, surface.color), textureColor(material.baseColorTexture, surface));
}
