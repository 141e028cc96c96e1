import { clamp } from '../math/scalar';
import { getW, getY, negate, splat } from '../math/vector';
import { state } from '../render/state';
import { prepareBsdf } from './layers/stack';
import { Lobe } from './lobes/lobe';
import { type Material, MaterialFlag, textureData } from './material';
import type { Surface } from './surface';

/** The chance that a ray stops at a surface with `MaterialFlag.HasAlpha`. Reads only the surface's UVs and colour. */
export function opacity(material: Material, surface: Surface): f32 {
  const textured =
    getW(textureData(material.baseColorTexture, surface)) * getY(textureData(material.alphaTexture, surface));
  const alpha = getW(material.baseColor) * getW(surface.color) * textured;
  if (material.has(MaterialFlag.AlphaMask)) return alpha >= material.alphaCutoff ? 1 : 0;
  return alpha < material.blendCutoff ? 0 : clamp(alpha, 0, 1);
}

/**
 * What a ray keeps as it goes straight through a surface with `MaterialFlag.SeeThrough` or `Slab`. It is exactly what a path keeps
 * on average, so light sampling through a window stays unbiased.
 */
export function shadowTransmittance(material: Material, surface: Surface, direction: v128): v128 {
  const wall = state.probeBsdf;
  prepareBsdf(wall, material, surface, negate(direction), false);
  return (wall.lobes & ~wall.roughLobes & (1 << Lobe.ThinWall)) !== 0 ? wall.thinWall.smoothWeight() : splat(0);
}
