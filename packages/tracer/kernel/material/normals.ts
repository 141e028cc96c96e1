import { unitCircle } from '../math/functions';
import { minf } from '../math/scalar';
import {
  add,
  addScaled,
  cross,
  dot,
  getX,
  getY,
  getZ,
  mul,
  negate,
  normalize,
  normalizeOr,
  reflect,
  scale,
  splat,
  sub,
  vec3,
} from '../math/vector';
import type { Texture } from '../texture/texture';
import { inMaterialBlob, type Material } from './material';
import type { Surface } from './surface';

/** How far above the geometric surface a mirror reflection is kept, as a sine. */
const CLEARANCE: f32 = 0.01;

/** The vector with coordinates `local` on the mesh's tangent, bitangent and normal. */
function fromTangentSpace(surface: Surface, texture: u32, local: v128): v128 {
  let alongU = surface.tangent;
  let alongV = surface.bitangent;
  if (texture !== 0 && !surface.hasOwnTangents) {
    // Derived tangents follow the image's axes, which a texture transform may turn or mirror.
    const perU = inMaterialBlob<Texture>(texture).perU;
    const perV = inMaterialBlob<Texture>(texture).perV;
    const sign = copysign<f32>(1, getX(perU) * getY(perV) - getY(perU) * getX(perV));
    alongU = sub(scale(surface.tangent, sign * getY(perV)), scale(surface.bitangent, sign * getY(perU)));
    alongV = sub(scale(surface.bitangent, sign * getX(perU)), scale(surface.tangent, sign * getX(perV)));
  }
  const normal = surface.normal;
  const tangent = normalizeOr(addScaled(alongU, normal, -dot(alongU, normal)), splat(0));
  const bitangent = cross(normal, tangent);
  const handedness = copysign<f32>(1, dot(bitangent, alongV));
  return addScaled(addScaled(scale(normal, getZ(local)), tangent, getX(local)), bitangent, handedness * getY(local));
}

/** @inline */
function signedFromUnit(texel: v128): v128 {
  return sub(add(texel, texel), splat(1));
}

/**
 * The shading normal, with the normal map `texture` if it is not 0, on the side of the surface where `facingNormal` is.
 * @inline
 */
export function shadingNormal(surface: Surface, facingNormal: v128, texture: u32, scaleX: f32, scaleY: f32): v128 {
  let normal = surface.normal;
  if (texture !== 0) {
    const local = mul(signedFromUnit(inMaterialBlob<Texture>(texture).data(surface)), vec3(scaleX, scaleY, 1));
    normal = normalizeOr(fromTangentSpace(surface, texture, local), normal);
  }
  return dot(surface.normal, facingNormal) < 0 ? negate(normal) : normal;
}

/**
 * Tilts a shading normal just enough that its mirror reflection leaves the surface (Keller et al. 2017). Without this,
 * silhouettes and steep bumps reflect into the object and turn black.
 * @inline
 */
export function reflectingNormal(normal: v128, facingNormal: v128, wo: v128): v128 {
  const reflected = reflect(wo, normal);
  const shortfall = minf(CLEARANCE, dot(wo, facingNormal)) - dot(reflected, facingNormal);
  if (shortfall <= 0) return dot(normal, wo) > 0 ? normal : facingNormal;
  return normalizeOr(add(wo, normalize(addScaled(reflected, facingNormal, shortfall))), facingNormal);
}

/** The direction in which highlights stretch, of any length. `texel` is the anisotropy texture's, if there is one. */
export function anisotropyDirection(material: Material, surface: Surface, texel: v128): v128 {
  const given = material.anisotropyTexture === 0 ? vec3(1, 0, 0) : signedFromUnit(texel);
  const turn = unitCircle(material.anisotropyTurns);
  const x = getX(turn) * getX(given) - getY(turn) * getY(given);
  const y = getY(turn) * getX(given) + getX(turn) * getY(given);
  // glTF's bitangent points up the image, against v.
  return fromTangentSpace(surface, material.anisotropyTexture, vec3(x, surface.hasOwnTangents ? y : -y, 0));
}
