import type { GLTF } from '@gltf-transform/core';
import { choose } from '../../choose.js';
import { DIELECTRIC_REFLECTANCE } from '../../default-material.js';
import { EncodedImage } from '../../image/encoded-image.js';
import type { BufferViews } from './buffers.js';
import { extensionOf, type GltfDocument, primitivesOf } from './document.js';

const VARIANTS = 'KHR_materials_variants';
const SPECULAR_GLOSSINESS = 'KHR_materials_pbrSpecularGlossiness';
const IMAGE_EXTENSIONS = ['EXT_texture_webp', 'EXT_texture_avif', 'KHR_texture_basisu'];

interface SpecularGlossiness {
  diffuseFactor?: number[];
  diffuseTexture?: GLTF.ITextureInfo;
  specularFactor?: number[];
  glossinessFactor?: number;
  specularGlossinessTexture?: GLTF.ITextureInfo;
}

/** Gives each primitive the chosen variant's material, and returns the names of all the variants. */
export function applyVariant(json: GLTF.IGLTF, wanted: string | number | undefined): string[] {
  const names = (extensionOf<{ variants: { name: string }[] }>(json, VARIANTS)?.variants ?? []).map(({ name }) => name);
  if (wanted === undefined) return names;
  const variant = choose(
    'variant',
    wanted,
    names.map((name) => [name]),
  );
  for (const primitive of primitivesOf(json)) {
    const extension = extensionOf<{ mappings: { material: number; variants: number[] }[] }>(primitive, VARIANTS);
    const mapping = extension?.mappings.find(({ variants }) => variants.includes(variant));
    if (mapping) primitive.material = mapping.material;
  }
  return names;
}

/** The image of each texture, by texture index. Where a texture offers several, the core one is the least lossy. */
export function textureImages({ path, json, inputs }: GltfDocument, views: BufferViews): EncodedImage[] {
  const missing = (name: string): EncodedImage =>
    new EncodedImage(name, () => Promise.reject(new Error('it has no data')));
  const images = (json.images ?? []).map(({ name, uri, bufferView }, index) => {
    const title = name || `images[${index}]`;
    if (bufferView !== undefined) return new EncodedImage(title, () => views.view(bufferView));
    return uri === undefined ? missing(title) : inputs.image(path, uri, title);
  });
  return (json.textures ?? []).map((texture, index) => {
    const offers = [texture, ...IMAGE_EXTENSIONS.map((name) => extensionOf<GLTF.ITexture>(texture, name))];
    const source = offers.find((offer) => offer?.source !== undefined)?.source;
    return images[source ?? -1] ?? missing(`textures[${index}]`);
  });
}

/** Rewrites specular-glossiness materials as dielectrics with a coloured specular, which reflect the same. */
export function convertSpecularGlossiness(json: GLTF.IGLTF, images: EncodedImage[]): void {
  const { textures = [] } = json;
  for (const material of json.materials ?? []) {
    const source = extensionOf<SpecularGlossiness>(material, SPECULAR_GLOSSINESS);
    if (!source) continue;
    const { specularFactor = [1, 1, 1], glossinessFactor = 1, specularGlossinessTexture: packed } = source;
    material.pbrMetallicRoughness = {
      baseColorFactor: source.diffuseFactor,
      baseColorTexture: source.diffuseTexture,
      metallicFactor: 0,
      roughnessFactor: packed ? 1 : 1 - glossinessFactor,
    };
    if (packed) {
      images.push(
        images[packed.index].converted({
          key: `gloss ${glossinessFactor}`,
          rewrite: (rgba) => glossToRoughness(rgba, glossinessFactor),
        }),
      );
      const index = textures.push(textures[packed.index]) - 1;
      material.pbrMetallicRoughness.metallicRoughnessTexture = { ...packed, index };
    }
    const specularColorFactor = specularFactor.map((reflectance) => reflectance / DIELECTRIC_REFLECTANCE);
    const specular = { specularColorFactor, specularColorTexture: packed };
    material.extensions = { ...material.extensions, KHR_materials_specular: specular };
  }
}

/** Glossiness is stored in alpha, and roughness is read from green. */
function glossToRoughness(rgba: Uint8Array, glossinessFactor: number): void {
  for (let i = 0; i < rgba.length; i += 4) rgba[i + 1] = 255 - Math.round(glossinessFactor * rgba[i + 3]);
}
