import { getX, getY, splat } from '../../math/vector';
import type { Bsdf } from '../bsdf';
import { COAT_F0 } from '../fresnel';
import { Lobe } from '../lobes/lobe';
import { type Material, textureData } from '../material';
import { reflectingNormal, shadingNormal } from '../normals';
import type { Surface } from '../surface';

/** KHR_materials_clearcoat. Gives the part of the light that goes on to the layers below. */
export function addClearcoat(bsdf: Bsdf, material: Material, surface: Surface): f32 {
  const weight = material.clearcoat * getX(textureData(material.clearcoatTexture, surface));
  if (weight === 0) return 1;
  const roughness = material.clearcoatRoughness * getY(textureData(material.clearcoatRoughnessTexture, surface));
  const texture = material.clearcoatNormalTexture;
  const normal = shadingNormal(
    surface,
    bsdf.facingNormal,
    texture,
    material.clearcoatNormalScaleX,
    material.clearcoatNormalScaleY,
  );
  const coat = bsdf.clearcoat;
  coat.prepare(reflectingNormal(normal, bsdf.facingNormal, bsdf.wo), bsdf.wo, roughness);
  const albedo = weight * getX(coat.addReflector(splat(COAT_F0), splat(1), weight));
  bsdf.include(Lobe.Clearcoat, albedo, coat.isSmooth);
  bsdf.receiveAbout(coat.normal, coat.isSmooth);
  return 1 - albedo;
}
