import type { FarmStatistics } from '@rayfabric/farm';
import { type Film, type Pass, quantize, toFloats } from '@rayfabric/film';
import { OptionError } from './errors.js';
import { checkNotInputs, outputFiles, type SaveOptions, saveOutputs } from './outputs.js';

export interface RenderStatistics extends FarmStatistics {
  /** Wall time from handing the packed scene to the farm until the last tile was in the frame. */
  seconds: number;
  /** The same span on the simulated clock. Only with the `sim` transport. */
  simulatedSeconds?: number;
  /** Tiles that came from a checkpoint. */
  resumedTiles: number;
}

/** A finished frame. */
export interface Rendering {
  /** Of the region, if there was one. */
  readonly width: number;
  readonly height: number;
  readonly statistics: RenderStatistics;
  /** In stops, with 'auto' worked out. */
  readonly exposure: number;
  /** Linear, premultiplied rgba, top row first, with no exposure or tone mapping; or one of the `passes`. */
  toFloats(pass?: Pass): Float32Array;
  /** Tone-mapped sRGB rgba, top row first, as a canvas's ImageData holds it. */
  toBytes(pass?: Pass): Uint8Array;
  /** Writes EXR, PNG, JPEG, WebP or AVIF by the name's ending, and each pass beside it. Gives the files' paths. */
  save(path: string): Promise<string[]>;
}

export function renderingOf(
  film: Film,
  statistics: RenderStatistics,
  options: SaveOptions,
  inputs: readonly string[],
): Rendering {
  const { passes = [] } = options;
  const { width, height } = film.linear();
  const rendered = (pass?: Pass): Pass | undefined => {
    if (pass === undefined || passes.includes(pass)) return pass;
    throw new OptionError(`the ${pass} pass was not rendered; add it to the passes option`);
  };
  return {
    width,
    height,
    statistics,
    exposure: film.exposure,
    toFloats: (pass) => toFloats(film.linear(rendered(pass))),
    toBytes: (pass) => quantize(film.display(rendered(pass)), 8, 4) as Uint8Array,
    async save(path) {
      checkNotInputs(outputFiles(path, options), inputs);
      return saveOutputs(film, path, options);
    },
  };
}
