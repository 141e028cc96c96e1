import { average, getW, maxComponent, mul, scale } from '../../math/vector';
import type { Bsdf } from '../bsdf';
import { Lobe } from '../lobes/lobe';
import { type Material, textureColor, textureData } from '../material';
import { reflectingNormal } from '../normals';
import type { Surface } from '../surface';

/** KHR_materials_sheen. Takes the part of the light that reaches it, and gives the part that goes on below. */
export function addSheen(bsdf: Bsdf, material: Material, surface: Surface, weight: f32): f32 {
  const color = scale(mul(material.sheenColor, textureColor(material.sheenColorTexture, surface)), weight);
  const roughness = material.sheenRoughness * getW(textureData(material.sheenRoughnessTexture, surface));
  const normal = reflectingNormal(bsdf.normal, bsdf.facingNormal, bsdf.wo);
  const albedo = scale(color, bsdf.sheen.prepare(normal, bsdf.wo, color, roughness));
  bsdf.include(Lobe.Sheen, average(albedo), false);
  bsdf.receiveAbout(normal, false);
  return weight - maxComponent(albedo);
}
