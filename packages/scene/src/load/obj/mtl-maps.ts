import { ClampToEdgeWrapping, RepeatWrapping, SRGBColorSpace, Texture } from 'three';
import { memo } from '../../flatten/objects.js';
import type { EncodedImage } from '../../image/encoded-image.js';
import type { InputFiles } from '../input-files.js';
import { bytesOf } from '../statements.js';
import type { MtlDefinition } from './read-mtl.js';

const NUMBER = String.raw`[-+]?[\d.,]+(?:e[-+]?\d+)?`;
/** A map's options, such as `-s 2 2` or `-clamp on`, before or after its file's name, which may hold spaces. */
const OPTION = new RegExp(
  String.raw`(?:^|[ \t]+)-(?:([ost]|mm|bm|boost|texres)((?:[ \t]+${NUMBER}){1,3})|(blend[uv]|cc|clamp|imfchan|type|colorspace)[ \t]+(\w+))(?=[ \t]|$)`,
  'gi',
);
const COLOR_MAPS = ['map_kd', 'map_ks', 'map_ke'];
/** The channel of its image that three reads for each scalar map. */
const SCALAR_CHANNELS: Record<string, number> = { map_bump: 0, bump: 0, map_d: 1, map_pr: 1, map_pm: 2 };
/** `-imfchan`'s letters for red, green, blue and alpha. */
const CHANNEL_LETTERS = 'rgbm';
const ALPHA = 3;

/** Makes the textures of MTL map statements, with one image for each file. */
export class MtlMaps {
  private readonly images = new Map<string, EncodedImage>();

  constructor(private readonly inputs: InputFiles) {}

  addAll(definition: MtlDefinition): void {
    for (const keyword of definition.maps.keys()) this.fileOf(definition, keyword);
  }

  /** The image in a map's file, as it is stored. */
  fileOf({ path, maps }: MtlDefinition, keyword: string): EncodedImage | undefined {
    const name = maps
      .get(keyword)
      ?.replace(OPTION, '')
      .replace(/^[ \t]*"?|"$/g, '');
    return name ? memo(this.images, `${path}\n${name}`, () => this.inputs.image(path, bytesOf(name))) : undefined;
  }

  texture(definition: MtlDefinition, keyword: string): Texture | null {
    const file = this.fileOf(definition, keyword);
    if (!file) return null;
    const options = optionsOf(definition.maps.get(keyword) ?? '');
    const numbers = (name: string): number[] => (options.get(name) ?? []).map((word) => Number(word.replace(',', '.')));
    const texture = new Texture(this.withChannel(definition, file, keyword, options.get('imfchan')?.[0]));
    const [[scaleU = 1, scaleV = 1], [offsetU = 0, offsetV = 0]] = [numbers('s'), numbers('o')];
    texture.repeat.set(scaleU, scaleV);
    texture.offset.set(offsetU, offsetV);
    texture.userData.bumpScale = numbers('bm')[0];
    if (COLOR_MAPS.includes(keyword) && !file.isFloat) texture.colorSpace = SRGBColorSpace;
    const wrap = options.get('clamp')?.[0] === 'on' ? ClampToEdgeWrapping : RepeatWrapping;
    return Object.assign(texture, { wrapS: wrap, wrapT: wrap });
  }

  /** A scalar map's image, with its values in the channel where three looks for them. */
  private withChannel({ path }: MtlDefinition, file: EncodedImage, keyword: string, letter = '?'): EncodedImage {
    const [from, to] = [CHANNEL_LETTERS.indexOf(letter), SCALAR_CHANNELS[keyword]];
    if (to === undefined || (from < 0 && keyword !== 'map_d')) return file;
    const rewrite = (rgba: Uint8Array): void => {
      // An opacity map that has any transparency keeps its mask there.
      const source = from >= 0 ? from : hasTransparency(rgba) ? ALPHA : to;
      for (let i = 0; i < rgba.length; i += 4) rgba[i] = rgba[i + 1] = rgba[i + 2] = rgba[i + source];
    };
    return memo(this.images, `${path}\n${file.name}\n${from}`, () =>
      file.converted({ key: `channel ${from} ${to}`, rewrite }),
    );
  }
}

function optionsOf(text: string): Map<string, string[]> {
  const options = [...text.toLowerCase().matchAll(OPTION)];
  return new Map(options.map(([, name, numbers, flag, word]) => [name ?? flag, (numbers ?? word).trim().split(/\s+/)]));
}

function hasTransparency(rgba: Uint8Array): boolean {
  for (let i = ALPHA; i < rgba.length; i += 4) if (rgba[i] < 255) return true;
  return false;
}
