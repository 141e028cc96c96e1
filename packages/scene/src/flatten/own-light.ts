import { isBlack, srgbToLinear } from '../color.js';
import type { FlatMaterial, FlatTexture } from '../flat-material.js';
import type { Model } from '../flat-scene.js';
import { areaOf } from './area.js';

/** Emitted radiance, averaged over a model's whole surface, below which it is too dark to make out. */
const FAINT_RADIANCE = 0.1;
const TEXEL_SAMPLES = 4099;
/** The lights that glTF can hold. */
const PUNCTUAL_TYPES = ['PointLight', 'SpotLight', 'DirectionalLight'];

/**
 * Whether a scene's lights and emitters are there to light it. A scene with a camera was set up as a shot, and is mostly
 * trusted. One without is a model, made to be shown in a viewer's light, to which its own only adds.
 */
export function lightsItself(
  model: Model,
  materials: readonly FlatMaterial[],
  lightTypes: readonly string[],
  hasCamera: boolean,
): boolean {
  const isAccent = !hasCamera && lightTypes.length === 1 && PUNCTUAL_TYPES.includes(lightTypes[0]);
  return (lightTypes.length > 0 && !isAccent) || emittersLight(model, materials, hasCamera);
}

/** False for labels, indicators and lanterns. */
function emittersLight(model: Model, materials: readonly FlatMaterial[], hasCamera: boolean): boolean {
  const emitters = materials.filter(({ emissive }) => !isBlack(emissive));
  if (emitters.length === 0) return false;
  if (!materials.some(needsLight)) return true;
  const isDecoration = ({ emissive, textures }: FlatMaterial): boolean =>
    Math.max(...emissive) <= 1 && (!hasCamera || textures.emissive !== undefined);
  if (emitters.every(isDecoration)) return false;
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
