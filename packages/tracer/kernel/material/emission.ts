import { mix } from '../math/scalar';
import { dot, getX, mul, scale, splat } from '../math/vector';
import { COAT_F0, schlickWeight } from './fresnel';
import { baseColor } from './layers/stack';
import { type Material, MaterialFlag, textureColor, textureData } from './material';
import type { Surface } from './surface';

/** The radiance that a surface gives off towards `wo`. A single-sided one glows only from its front. */
export function emission(material: Material, surface: Surface, wo: v128): v128 {
  const cosine = dot(wo, surface.geometricNormal);
  if (cosine < 0 && !material.has(MaterialFlag.DoubleSided)) return splat(0);
  if (material.has(MaterialFlag.Unlit)) return baseColor(material, surface);
  const radiance = mul(material.emissive, textureColor(material.emissiveTexture, surface));
  if (material.clearcoat === 0) return radiance;
  const coat = material.clearcoat * getX(textureData(material.clearcoatTexture, surface));
  return scale(radiance, 1 - coat * mix(COAT_F0, 1, schlickWeight(Mathf.abs(cosine))));
}
