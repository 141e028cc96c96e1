import type { FarmStatistics } from '@rayfabric/farm';
import { encodeFilm, type Film, type Pass, quantize, toFloats } from '@rayfabric/film';
import type { CameraSummary } from '@rayfabric/scene';
import { OptionError } from './errors.js';
import { checkNotInputs, outputFiles, type SaveOptions, saveOutputs } from './outputs.js';
import type { Shot } from './scene/open-scene.js';

export interface RenderStatistics extends FarmStatistics {
  /** Wall time from handing the packed scene to the farm until the last tile was in the frame. */
  seconds: number;
  /** The same span on the simulated clock. Only with the `sim` transport. */
  simulatedSeconds?: number;
  /** Tiles that came from a checkpoint. */
  resumedTiles: number;
  /** Whether paths were guided. The times include the training. */
  guided: boolean;
}

/** A finished frame. */
export interface Rendering {
  /** Of the region, if there was one. */
  readonly width: number;
  readonly height: number;
  readonly statistics: RenderStatistics;
  /** In stops, with 'auto' worked out. */
  readonly exposure: number;
  /** The camera, as the options that would give it. */
  readonly camera: CameraSummary;
  /** Linear, premultiplied rgba, top row first, with no exposure or tone mapping; or one of the `passes`. */
  toFloats(pass?: Pass): Float32Array;
  /** Tone-mapped sRGB rgba, top row first, as a canvas's ImageData holds it. */
  toBytes(pass?: Pass): Uint8Array;
  /** Writes EXR, PNG, JPEG, WebP or AVIF by the name's ending, and each pass beside it. Gives the files' paths. */
  save(path: string): Promise<string[]>;
  /** The bytes of such a file. */
  encode(format?: 'png' | 'jpeg' | 'webp' | 'avif' | 'exr', pass?: Pass): Promise<Buffer>;
  /** Lets the farm use the frame's memory for another, which is faster than new memory. Nothing here works afterwards. */
  release(): void;
}

export interface Developed {
  film: Film;
  statistics: RenderStatistics;
  shot: Shot;
  onRelease(): void;
}

export function renderingOf({ film, statistics, shot, onRelease }: Developed, options: SaveOptions): Rendering {
  const { passes = [] } = options;
  const { inputs, summary } = shot;
  const { width, height } = film.linear();
  let isReleased = false;
  let readers = 0;
  const rendered = (pass?: Pass): Pass | undefined => {
    if (isReleased) throw new OptionError('this rendering has been released');
    if (pass === undefined || passes.includes(pass)) return pass;
    throw new OptionError(`the ${pass} pass was not rendered; add it to the passes option`);
  };
  /** The frame is given back only when the last file has been made of it. */
  const reading = async <T>(pass: Pass | undefined, read: () => Promise<T>): Promise<T> => {
    rendered(pass);
    readers++;
    try {
      return await read();
    } finally {
      if (--readers === 0 && isReleased) onRelease();
    }
  };
  return {
    width,
    height,
    statistics,
    exposure: film.exposure,
    camera: summary,
    toFloats: (pass) => toFloats(film.linear(rendered(pass))),
    toBytes: (pass) => quantize(film.display(rendered(pass)), 8, 4) as Uint8Array,
    save: (path) =>
      reading(undefined, () => {
        checkNotInputs(outputFiles(path, options), inputs);
        return saveOutputs(film, path, options);
      }),
    encode: (format = 'png', pass = undefined) => reading(pass, () => encodeFilm(film, format, { ...options, pass })),
    release() {
      if (!isReleased && readers === 0) onRelease();
      isReleased = true;
    },
  };
}
