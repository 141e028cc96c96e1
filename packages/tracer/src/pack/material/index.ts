import type { FlatImage, FlatMaterial, FlatTexture, Rgb, TextureSlot } from '@rayfabric/scene';
import type { Packing } from '../packing.js';
import { RecordWriter } from '../record-writer.js';
import { SRGB_TO_LINEAR, TEXTURE_BYTES, uvSetOf, writeTexture } from '../texture.js';
import {
  ALBEDO_TABLE_BYTES,
  ANISOTROPIC_ALBEDOS,
  GGX_ALBEDO,
  glassAlbedo,
  type RoughnessRange,
  SHEEN_ALBEDO,
  sheenRange,
} from './albedo.js';
import { canBeRough, flagsOf, hasSheen, isLambert, isVolume, tangentTexture, withValidFactors } from './traits.js';

// kernel/material/material.ts describes the blob.
const SRGB_TABLE_OFFSET = 64;
const MATERIALS_OFFSET = SRGB_TABLE_OFFSET + SRGB_TO_LINEAR.byteLength;
const MATERIAL_BYTES = 256;

/** In the order of the kernel's fields. */
const TEXTURE_SLOTS: readonly TextureSlot[] = [
  ...(['baseColor', 'alpha', 'metallic', 'roughness', 'normal', 'emissive', 'specular', 'specularColor'] as const),
  ...(['transmission', 'clearcoat', 'clearcoatRoughness', 'clearcoatNormal', 'sheenColor', 'sheenRoughness'] as const),
  ...(['iridescence', 'iridescenceThickness', 'anisotropy'] as const),
];

/** Closer to air than this, rough refraction blurs too little for single precision to follow. */
const MIN_BLURRING_IOR = 1.01;

/** The blob names each image by its place in `images`. */
export function packMaterials(given: readonly FlatMaterial[]): Packing & { images: FlatImage[] } {
  const materials = given.map(withValidFactors);
  const shared = new SharedRecords(MATERIALS_OFFSET + materials.length * MATERIAL_BYTES);
  const layered = materials.filter((material) => material.shading === 'lit' && !isLambert(material));
  const ggxTable = shared.table(GGX_ALBEDO.covering(layered.flatMap(ggxRanges)));
  const sheenTable = shared.table(SHEEN_ALBEDO.covering(layered.filter(hasSheen).map(sheenRoughnessRange)));
  const brushed = layered.filter(({ anisotropy }) => anisotropy > 0).map(baseRange);
  const [anisotropicTables = 0] =
    brushed.length > 0 ? ANISOTROPIC_ALBEDOS.map((each) => shared.table(each.covering(brushed))) : [];
  const glassTables = addGlassTables(layered, shared);
  const textures = materials.map((material) => TEXTURE_SLOTS.map((slot) => shared.texture(material.textures[slot])));

  const write = (target: Uint8Array) => {
    const out = new RecordWriter(target);
    out.u32(ggxTable).u32(anisotropicTables).u32(sheenTable).seek(SRGB_TABLE_OFFSET).floats(SRGB_TO_LINEAR);
    for (const [index, material] of materials.entries()) {
      const glassTable = glassTables.get(material) ?? 0;
      writeMaterial(out.seek(MATERIALS_OFFSET + index * MATERIAL_BYTES), material, textures[index], glassTable);
    }
    shared.write(out);
  };
  return { byteLength: shared.end, write, images: [...shared.images.keys()] };
}

/** The records that follow the materials. Each addition gives its offset. */
class SharedRecords {
  end: number;
  readonly images = new Map<FlatImage, number>();
  private readonly parts: ((out: RecordWriter) => void)[] = [];
  private readonly textures = new Map<string, number>();

  constructor(start: number) {
    this.end = start;
  }

  table(values: Float32Array): number {
    return this.add(ALBEDO_TABLE_BYTES, (out) => out.floats(values));
  }

  /** Equal textures share a record, which is how the kernel knows that one lookup serves two slots. */
  texture(texture: FlatTexture | undefined): number {
    if (!texture) return 0;
    const { image, srgb, uvSet, transform, wrapU, wrapV, filter } = texture;
    const index = this.images.get(image) ?? this.images.size;
    this.images.set(image, index);
    const key = [index, srgb, uvSet, transform, wrapU, wrapV, filter].join();
    const offset = this.textures.get(key) ?? this.add(TEXTURE_BYTES, (out) => writeTexture(out, texture, index));
    this.textures.set(key, offset);
    return offset;
  }

  write(out: RecordWriter): void {
    for (const part of this.parts) part(out);
  }

  private add(size: number, write: (out: RecordWriter) => void): number {
    const offset = this.end;
    this.end += size;
    this.parts.push((out) => write(out.seek(offset)));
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

/** The kernel's `Material`. */
function writeMaterial(out: RecordWriter, material: FlatMaterial, textures: number[], glassTable: number): void {
  const uvSets = TEXTURE_SLOTS.flatMap((slot) => material.textures[slot] ?? []).map(uvSetOf);
  const tangentSource = tangentTexture(material);

  out.v128(...material.baseColor, material.alpha).vector(dielectricF0(material));
  out.u32(flagsOf(material)).u32(Math.max(-1, ...uvSets) + 1);
  out.u32(tangentSource ? uvSetOf(tangentSource) : 0).f32(material.alphaCutoff);
  out.floats([material.metallic, material.roughness, material.specular, material.transmission]);
  out.floats([material.clearcoat, material.sheenRoughness, material.iridescence, material.anisotropy]);
  for (const offset of textures) out.u32(offset);
  out.floats([material.ior, material.dispersion, material.clearcoatRoughness]);
  out.floats([material.iridescenceIor, ...material.iridescenceThicknessNm]);
  out.f32(material.anisotropyRotationRadians / (2 * Math.PI));
  out.floats([...material.normalScale, ...material.clearcoatNormalScale]).u32(glassTable);
  out
    .v128(...material.emissive)
    .v128(...material.sheenColor)
    .v128(...absorption(material));
}
