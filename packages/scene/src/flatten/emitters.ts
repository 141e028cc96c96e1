import { isBlack, srgbToLinear } from '../color.js';
import type { FlatMaterial, FlatTexture } from '../flat-material.js';
import { areaOf } from './area.js';
import type { Model } from './model.js';

/** Emitted radiance, averaged over a model's whole surface, below which it is too dark to make out. */
const FAINT_RADIANCE = 0.1;
const TEXEL_SAMPLES = 4099;

/**
 * Whether a scene's emitters are there to light it, and not just its labels, indicators and lanterns.
 *
 * A scene with a camera was set up as a shot, and is trusted, unless all that glows is textures no brighter than white.
 * A scene without one is a model, made to be shown in a viewer's light: its emitters count only if they are enough.
 */
export function emittersLight(model: Model, materials: readonly FlatMaterial[], hasCamera: boolean): boolean {
  const emitters = materials.filter(({ emissive }) => !isBlack(emissive));
  if (emitters.length === 0) return false;
  if (!materials.some(needsLight)) return true;
  if (emitters.every(({ emissive, textures }) => textures.emissive && Math.max(...emissive) <= 1)) return false;
  return hasCamera || meanRadiance(model, materials) >= FAINT_RADIANCE;
}

function needsLight({ shading, emissive, textures }: FlatMaterial): boolean {
  return shading === 'lit' && (isBlack(emissive) || textures.baseColor !== undefined);
}

function meanRadiance({ meshes, instances }: Model, materials: readonly FlatMaterial[]): number {
  const radiances = materials.map(
    ({ emissive, alpha, textures }) =>
      alpha * Math.max(...emissive) * (textures.emissive ? meanLevel(textures.emissive) : 1),
  );
  let [emitted, surface] = [0, 0];
  for (const batch of instances) {
    const { total } = areaOf(meshes, batch);
    emitted += total * radiances[batch.material];
    surface += total;
  }
  return emitted / surface;
}

function meanLevel({ image: { rgba }, srgb }: FlatTexture): number {
  let sum = 0;
  for (let sample = 0; sample < TEXEL_SAMPLES; sample++) {
    const at = 4 * Math.floor((sample * rgba.length) / 4 / TEXEL_SAMPLES);
    const level = Math.max(rgba[at], rgba[at + 1], rgba[at + 2]) / 255;
    sum += srgb ? srgbToLinear(level) : level;
  }
  return sum / TEXEL_SAMPLES;
}
