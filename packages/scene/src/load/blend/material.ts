import {
  ClampToEdgeWrapping,
  type Color,
  DoubleSide,
  LinearFilter,
  MeshPhysicalMaterial,
  MirroredRepeatWrapping,
  NearestFilter,
  NoColorSpace,
  RepeatWrapping,
  SRGBColorSpace,
  Texture,
} from 'three';
import type { BlendMap, BlendMaterial } from './snapshot.js';

const WRAPPINGS = { repeat: RepeatWrapping, clamp: ClampToEdgeWrapping, mirror: MirroredRepeatWrapping };

/** `imageOf` gives a texture whose `userData.scale` is what a full pixel stands for. */
export function materialOf(
  { name, properties, maps, colorAttribute, userData }: BlendMaterial,
  uvChannels: Record<string, number>,
  imageOf: (key: string) => Texture,
): MeshPhysicalMaterial {
  // In Cycles every surface has two sides, and all glass is solid.
  const material = new MeshPhysicalMaterial({ name, userData, side: DoubleSide, thickness: 1, sheen: 1 });
  const fields = material as unknown as Record<string, number | Color | Texture>;
  const scales: Record<string, number> = {};
  for (const [slot, map] of Object.entries(maps)) {
    const image = imageOf(map.image);
    fields[slot] = textureOf(image, map, uvChannels[map.uv] ?? 0);
    if (map.scales) scales[map.scales] = image.userData.scale;
  }
  for (const [property, value] of Object.entries(properties)) {
    const scale = scales[property] ?? 1;
    if (typeof value === 'number') fields[property] = value * scale;
    else (fields[property] as Color).fromArray(value.map((level) => level * scale));
  }
  material.transparent = material.opacity < 1 || Boolean(material.alphaMap);
  material.vertexColors = colorAttribute !== null;
  return material;
}

function textureOf({ source }: Texture, { srgb, matrix, wrap, nearest }: BlendMap, channel: number): Texture {
  const texture = new Texture();
  texture.matrix.fromArray(matrix);
  return Object.assign(texture, {
    source,
    channel,
    flipY: false,
    matrixAutoUpdate: false,
    colorSpace: srgb ? SRGBColorSpace : NoColorSpace,
    wrapS: WRAPPINGS[wrap],
    wrapT: WRAPPINGS[wrap],
    magFilter: nearest ? NearestFilter : LinearFilter,
  });
}
