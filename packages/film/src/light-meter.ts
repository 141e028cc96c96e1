import { type Picture, RGBA, rowsOf } from './picture.js';

const MIDDLE_GREY = 0.18;
/** The meter reads a grid of about this many pixels a side, whatever the picture's size. */
const GRID = 256;
/** The share at each end that the meter ignores, so that a lamp or a black void does not set the exposure. */
const TRIMMED = 0.1;
/** About 10 of 255 on a display. */
const NEARLY_BLACK = 0.003;
const BLOWN_OUT = 4;

export type ExposureFault = 'black' | 'dark' | 'blown-out';

/** Judges the brightness of the pixels that show something. */
export class LightMeter {
  /** Ascending. */
  private readonly luminances: Float32Array;

  constructor(radiance: Picture) {
    const readings: number[] = [];
    const stride = RGBA * Math.ceil(radiance.width / GRID);
    for (const rgba of rowsOf(radiance, Math.ceil(radiance.height / GRID))) {
      for (let at = 0; at < rgba.length; at += stride) {
        if (rgba[at + 3] > 0.5) readings.push(0.2126 * rgba[at] + 0.7152 * rgba[at + 1] + 0.0722 * rgba[at + 2]);
      }
    }
    this.luminances = Float32Array.from(readings).sort();
  }

  /** The exposure that brings the geometric mean of the lit pixels to middle grey. */
  stopsToMiddleGrey(): number {
    const lit = this.luminances.filter((luminance) => luminance > 0);
    const trim = Math.floor(lit.length * TRIMMED);
    const kept = lit.subarray(trim, lit.length - trim);
    if (kept.length === 0) return 0;
    return Math.log2(MIDDLE_GREY) - kept.reduce((sum, luminance) => sum + Math.log2(luminance), 0) / kept.length;
  }

  /** What a viewer would find wrong at an exposure, if anything. */
  fault(stops: number): ExposureFault | undefined {
    const gain = 2 ** stops;
    // Glass over a backdrop is transparent, and gives no readings.
    if (this.luminances.length === 0) return undefined;
    if (this.quantile(1) === 0) return 'black';
    if (this.quantile(0.99) * gain < NEARLY_BLACK) return 'dark';
    // A small model against a black void is judged by the model.
    const lit = this.luminances.filter((luminance) => luminance > 0);
    return lit[Math.floor(lit.length * 0.4)] * gain > BLOWN_OUT ? 'blown-out' : undefined;
  }

  private quantile(share: number): number {
    return this.luminances[Math.round(share * (this.luminances.length - 1))] ?? 0;
  }
}
