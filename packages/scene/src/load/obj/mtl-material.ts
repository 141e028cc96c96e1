import { Color, DoubleSide, MeshPhysicalMaterial, type Texture } from 'three';
import { rgbOf } from '../../color.js';
import type { FlatMaterial } from '../../flat-material.js';
import { roughnessOfShininess } from '../../flatten/materials.js';
import type { WarningListener } from '../../options.js';
import { PLAIN_GREY } from '../polygons.js';
import { fullLevelOf, linearColors } from '../vertices.js';
import type { MtlMaps } from './mtl-maps.js';
import { canRefract, type MtlDefinition } from './read-mtl.js';

const MIRROR_MODELS = [3, 5, 8];
const UNDRAWN_MAPS = ['map_ns', 'map_refl', 'refl', 'disp', 'decal'];
const WHITE = new Color(1, 1, 1);

const sumOf = ({ r, g, b }: Color): number => r + g + b;

/** Colours are linear, as Blender writes them. The PBR statements (Pr, Pm, Pc and so on) win over the Phong ones. */
export function materialOf(definition: MtlDefinition, maps: MtlMaps, warn: WarningListener): MeshPhysicalMaterial {
  const { path, name, numbers } = definition;
  const number = (keyword: string): number | undefined => numbers.get(keyword)?.[0];
  const color = (keyword: string, fallback: number): Color => {
    const [r, g = r, b = r] = numbers.get(keyword) ?? [fallback];
    // Only emission may exceed 1. Other colours that do were copied from a colour picker, in sRGB.
    const isBytes = keyword !== 'ke' && fullLevelOf([r, g, b]) === 255 && [r, g, b].every(Number.isInteger);
    return new Color().fromArray(isBytes ? linearColors([r, g, b], 255) : [r, g, b]);
  };
  const texture = (keyword: string, ifMissing?: Partial<FlatMaterial>): Texture | null => {
    const made = maps.texture(definition, keyword);
    if (made) made.userData.ifMissing = ifMissing;
    return made;
  };

  const model = number('illum') ?? 2;
  const opacity = number('d') ?? 1 - (number('tr') ?? 0);
  const [diffuse, specular] = [color('kd', PLAIN_GREY), color('ks', 0)];
  const isShiny = model >= 2 && sumOf(specular) > 0;
  const isGlass = canRefract(definition) && (opacity < 1 || model === 6 || model === 7);
  const isMirror = MIRROR_MODELS.includes(model) && isShiny && !numbers.has('pm');
  const plainColor = isGlass ? color('tf', 1) : isMirror && sumOf(diffuse) < 0.1 ? specular : diffuse;
  const roughness = number('pr') ?? roughnessOfShininess(number('ns') ?? (isGlass || isMirror ? 1e6 : 10));
  const metalness = isMirror ? 1 : (number('pm') ?? 0);

  // A map replaces its factor, which exporters leave black or grey beside it.
  const map = texture('map_kd', { baseColor: sumOf(plainColor) > 0 ? rgbOf(plainColor) : rgbOf(WHITE, PLAIN_GREY) });
  const roughnessMap = texture('map_pr', { roughness });
  const metalnessMap = texture('map_pm', { metallic: metalness });
  const emissiveMap = texture('map_ke');
  const bumpMap = texture('map_bump') ?? texture('bump');
  const [opacityFile, colorFile] = [maps.fileOf(definition, 'map_d'), maps.fileOf(definition, 'map_kd')];
  for (const keyword of UNDRAWN_MAPS) {
    if (definition.maps.has(keyword)) warn(`${path}: ${keyword} is not supported, and is ignored`);
  }
  if (opacity <= 0 && !isGlass) warn(`${path}: material "${name}" is invisible, since it has "d 0" or "Tr 1"`);

  return new MeshPhysicalMaterial({
    side: DoubleSide,
    color: map ? WHITE : plainColor,
    map,
    emissive: emissiveMap && sumOf(color('ke', 0)) === 0 ? WHITE : color('ke', 0),
    emissiveMap,
    roughness: roughnessMap ? 1 : roughness,
    roughnessMap,
    metalness: metalnessMap ? 1 : metalness,
    metalnessMap,
    specularIntensity: isShiny || isGlass || numbers.has('pr') ? 1 : 0,
    specularColorMap: texture('map_ks'),
    clearcoat: number('pc') ?? 0,
    clearcoatRoughness: number('pcr') ?? 0,
    normalMap: texture('norm'),
    bumpMap,
    bumpScale: bumpMap?.userData.bumpScale ?? 1,
    ...(isGlass
      ? { transmission: 1, thickness: 1, ior: number('ni') }
      : { opacity, transparent: opacity < 1 || opacityFile !== undefined }),
    // A picture that is both the colour map and the opacity map already gives its alpha.
    alphaMap: opacityFile === colorFile ? null : texture('map_d'),
  });
}
