import { cryptomatteId } from '@rayfabric/film/cryptomatte';
import type { FlatImage, FlatMaterial, FlatTexture, Rgb, TextureSlot } from '@rayfabric/scene';
import {
  ALBEDO_TABLE_BYTES,
  MATERIAL,
  MATERIALS_OFFSET,
  type MaterialFields,
  SHARED_TABLES,
  SRGB_TABLE_OFFSET,
  TEXTURE,
} from '../../generated/layouts.js';
import { type Packing, viewOf, writeFloats } from '../packing.js';
import { SRGB_TO_LINEAR, textureFields, uvSetOf } from '../texture.js';
import {
  ANISOTROPIC_ALBEDOS,
  GGX_ALBEDO,
  glassAlbedo,
  type RoughnessRange,
  SHEEN_ALBEDO,
  sheenRange,
} from './albedo.js';
import {
  canBeRough,
  depthBiasOf,
  flagsOf,
  hasSheen,
  isLambert,
  isVolume,
  tangentTexture,
  withValidFactors,
} from './traits.js';

// kernel/material/material.ts describes the blob.

type TextureOffsets = Record<`${TextureSlot}Texture`, number>;

/** The slots for which the kernel's `Material` has a field. */
const TEXTURE_SLOTS = Object.keys(MATERIAL.offsets)
  .filter((field) => field.endsWith('Texture'))
  .map((field) => field.slice(0, -'Texture'.length) as TextureSlot);

/** Closer to air than this, rough refraction blurs too little for single precision to follow. */
const MIN_BLURRING_IOR = 1.01;

/** The blob names each image by its place in `images`. */
export function packMaterials(given: readonly FlatMaterial[]): Packing & { images: FlatImage[] } {
  const materials = given.map(withValidFactors);
  const shared = new SharedRecords(MATERIALS_OFFSET + materials.length * MATERIAL.bytes);
  const layered = materials.filter((material) => material.shading === 'lit' && !isLambert(material));
  const ggxTable = shared.table(GGX_ALBEDO.covering(layered.flatMap(ggxRanges)));
  const sheenTable = shared.table(SHEEN_ALBEDO.covering(layered.filter(hasSheen).map(sheenRoughnessRange)));
  const brushed = layered.filter(({ anisotropy }) => anisotropy > 0).map(baseRange);
  const [anisotropicTables = 0] =
    brushed.length > 0 ? ANISOTROPIC_ALBEDOS.map((each) => shared.table(each.covering(brushed))) : [];
  const glassTables = addGlassTables(layered, shared);
  const textures = materials.map((material) => shared.texturesOf(material));

  const write = (target: Uint8Array) => {
    const view = viewOf(target);
    SHARED_TABLES.write(view, 0, { ggx: ggxTable, anisotropic: anisotropicTables, sheen: sheenTable });
    writeFloats(target, SRGB_TABLE_OFFSET, SRGB_TO_LINEAR);
    materials.forEach((material, index) => {
      const placed = {
        glassTable: glassTables.get(material) ?? 0,
        depthBias: depthBiasOf(material, index, materials.length),
      };
      // Spreading so many fields takes V8 several times as long.
      const fields = Object.assign({}, material, textures[index], derivedFields(material), placed);
      MATERIAL.write(view, MATERIALS_OFFSET + index * MATERIAL.bytes, fields);
    });
    shared.write(target);
  };
  return { byteLength: shared.end, write, images: [...shared.images.keys()] };
}

/** The records that follow the materials. Each addition gives its offset. */
class SharedRecords {
  end: number;
  readonly images = new Map<FlatImage, number>();
  private readonly parts: ((target: Uint8Array) => void)[] = [];
  private readonly textures = new Map<string, number>();

  constructor(start: number) {
    this.end = start;
  }

  table(values: Float32Array): number {
    return this.add(ALBEDO_TABLE_BYTES, (target, at) => writeFloats(target, at, values));
  }

  texturesOf({ textures }: FlatMaterial): TextureOffsets {
    return Object.fromEntries(
      TEXTURE_SLOTS.map((slot) => [`${slot}Texture`, this.texture(textures[slot])]),
    ) as TextureOffsets;
  }

  /** Equal textures share a record, which is how the kernel knows that one lookup serves two slots. */
  private texture(texture: FlatTexture | undefined): number {
    if (!texture) return 0;
    const { image, srgb, uvSet, transform, wrapU, wrapV, filter } = texture;
    const index = this.images.get(image) ?? this.images.size;
    this.images.set(image, index);
    const key = [index, srgb, uvSet, transform, wrapU, wrapV, filter].join();
    const offset =
      this.textures.get(key) ??
      this.add(TEXTURE.bytes, (target, at) => TEXTURE.write(viewOf(target), at, textureFields(texture, index)));
    this.textures.set(key, offset);
    return offset;
  }

  write(target: Uint8Array): void {
    for (const part of this.parts) part(target);
  }

  private add(size: number, write: (target: Uint8Array, at: number) => void): number {
    const offset = this.end;
    this.end += size;
    this.parts.push((target) => write(target, offset));
    return offset;
  }
}

const rangeOf = (factor: number, texture?: FlatTexture): RoughnessRange => [texture ? 0 : factor, factor];

function baseRange(material: FlatMaterial): RoughnessRange {
  return rangeOf(material.roughness, material.textures.roughness);
}

function ggxRanges(material: FlatMaterial): RoughnessRange[] {
  const coat = rangeOf(material.clearcoatRoughness, material.textures.clearcoatRoughness);
  return material.clearcoat > 0 ? [baseRange(material), coat] : [baseRange(material)];
}

function sheenRoughnessRange(material: FlatMaterial): RoughnessRange {
  return sheenRange(rangeOf(material.sheenRoughness, material.textures.sheenRoughness));
}

function blurs(material: FlatMaterial): boolean {
  return isVolume(material) && canBeRough(material) && material.ior >= MIN_BLURRING_IOR;
}

function dielectricF0({ ior, specularColor: [r, g, b] }: FlatMaterial): Rgb {
  const f0 = ((ior - 1) / (ior + 1)) ** 2;
  return [f0 * r, f0 * g, f0 * b];
}

/** Gives the offset of each rough glass's table. Those that reflect and refract alike share one. */
function addGlassTables(materials: readonly FlatMaterial[], shared: SharedRecords): Map<FlatMaterial, number> {
  const optics = (glass: FlatMaterial) =>
    [glass.ior, glass.specular * Math.min(1, Math.max(...dielectricF0(glass))), glass.specular] as const;
  const kinds = new Map<string, FlatMaterial[]>();
  for (const glass of materials.filter(blurs)) {
    const kind = optics(glass).join();
    kinds.set(kind, [...(kinds.get(kind) ?? []), glass]);
  }
  return new Map(
    [...kinds.values()].flatMap((alike) => {
      const offset = shared.table(glassAlbedo(...optics(alike[0])).covering(alike.map(baseRange)));
      return alike.map((glass) => [glass, offset] as const);
    }),
  );
}

function absorption({ attenuationColor: [r, g, b], attenuationDistance }: FlatMaterial): Rgb {
  const perDistance = (kept: number) =>
    attenuationDistance > 0 ? -Math.log(Math.max(kept, 1e-30)) / attenuationDistance : 0;
  return [perDistance(r), perDistance(g), perDistance(b)];
}

/** Of the kernel's `Material`. Fields that it shares with `FlatMaterial` by name need no line here. */
function derivedFields(material: FlatMaterial) {
  const uvSets = TEXTURE_SLOTS.flatMap((slot) => material.textures[slot] ?? []).map(uvSetOf);
  const tangentSource = tangentTexture(material);
  return {
    baseColor: [...material.baseColor, material.alpha],
    dielectricF0: dielectricF0(material),
    flags: flagsOf(material),
    uvSetCount: Math.max(-1, ...uvSets) + 1,
    tangentUvSet: tangentSource ? uvSetOf(tangentSource) : 0,
    thinnestFilmNm: material.iridescenceThicknessNm[0],
    thickestFilmNm: material.iridescenceThicknessNm[1],
    anisotropyTurns: material.anisotropyRotationRadians / (2 * Math.PI),
    normalScaleX: material.normalScale[0],
    normalScaleY: material.normalScale[1],
    clearcoatNormalScaleX: material.clearcoatNormalScale[0],
    clearcoatNormalScaleY: material.clearcoatNormalScale[1],
    absorption: absorption(material),
    slabThickness: material.slabThickness ?? 0,
    id: material.name ? cryptomatteId(material.name) : 0,
  } satisfies Partial<MaterialFields>;
}
