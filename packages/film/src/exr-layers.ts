// What goes into an EXR file, under the names that Nuke and Blender look for.
import { COVERAGE_RANKS } from './aovs.js';
import { cryptomatteAttributes } from './cryptomatte.js';
import type { ExrChannel, ExrImage } from './exr.js';
import type { Film } from './film.js';
import type { Pass } from './passes.js';
import type { Picture } from './picture.js';

/** What a compositor wants to know of a frame, beside its pixels. */
export interface ShotFacts {
  /** Of the whole image, of which the frame may be a region. */
  width: number;
  height: number;
  /** OpenEXR's standard attributes: to x right, y up and z forward; and to the picture, from (0, 0) at its top left to (1, 1). */
  worldToCamera: readonly number[];
  worldToNdc: readonly number[];
  names?: { objects: readonly string[]; materials: readonly string[] };
}

export interface ExrOptions {
  /** 16 gives half floats, except to passes that they would spoil. */
  bitDepth?: number;
  pass?: Pass;
  /** Puts the picture, its depth and `passes` in one file. */
  multilayer?: boolean;
  passes?: readonly Pass[];
  facts?: ShotFacts;
}

const ALWAYS_FLOAT: readonly (Pass | undefined)[] = ['depth', 'position', 'motion'];
const CRYPTOMATTE_LAYERS = [
  ['objects', 'CryptoObject'],
  ['materials', 'CryptoMaterial'],
] as const;

export function exrImageOf(film: Film, { bitDepth, pass, multilayer, passes = [], facts }: ExrOptions): ExrImage {
  const layer = (of: Pass | undefined, prefix: string, lanes?: string): ExrChannel[] => {
    const picture = film.linear(of);
    return channelsOf(
      picture,
      prefix,
      lanes ?? (picture.hasAlpha ? 'RGBA' : 'RGB'),
      bitDepth === 16 && !ALWAYS_FLOAT.includes(of),
    );
  };
  if (pass === 'cryptomatte') return cryptomatteOf(film, facts);
  if (pass || !multilayer || !facts) return { channels: layer(pass, '') };

  const cryptomatte = passes.includes('cryptomatte') ? cryptomatteOf(film, facts) : undefined;
  const others = [...new Set(passes)].filter((each) => each !== 'depth' && each !== 'cryptomatte');
  return {
    channels: [
      ...layer(undefined, '', 'RGBA'),
      ...layer('depth', '', 'Z'),
      ...others.flatMap((each) => layer(each, `${each}.`)),
      ...(cryptomatte?.channels ?? []),
    ],
    place: { x: film.frame.x, y: film.frame.y, imageWidth: facts.width, imageHeight: facts.height },
    attributes: [
      ['worldToCamera', facts.worldToCamera],
      ['worldToNDC', facts.worldToNdc],
      ...(cryptomatte?.attributes ?? []),
    ],
  };
}

function channelsOf(picture: Picture, prefix: string, lanes: string, isHalf: boolean): ExrChannel[] {
  return [...lanes].map((letter, lane) => ({ name: prefix + letter, picture, lane, isHalf }));
}

function cryptomatteOf(film: Film, facts?: ShotFacts): ExrImage {
  const pairs = Array.from({ length: COVERAGE_RANKS / 2 }, (_, pair) => pair);
  return {
    channels: CRYPTOMATTE_LAYERS.flatMap(([aov, name]) =>
      pairs.flatMap((pair) => channelsOf(film.ranks(aov, pair), `${name}0${pair}.`, 'RGBA', false)),
    ),
    attributes: CRYPTOMATTE_LAYERS.flatMap(([aov, name]) => cryptomatteAttributes(name, facts?.names?.[aov] ?? [])),
  };
}
