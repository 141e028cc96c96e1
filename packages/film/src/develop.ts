// What a render thread needs of the film. It is imported as `@rayfabric/film/develop`, which loads no image library.
import { type Aov, channelCount } from './aovs.js';
import { Film, type Look } from './film.js';
import { Frame } from './frame.js';
import { type Picture, RGBA, saturate } from './picture.js';

export type { Look };

/** Turns runs of pixels' sums into the bytes that they would have in a whole picture. */
export class RunDeveloper {
  private readonly row: Frame;
  private readonly picture: Picture;
  private readonly rgba: Float32Array;

  /** `look` must give the exposure as a number. */
  constructor(maxPixels: number, samples: number, aovs: readonly Aov[], look: Look) {
    this.row = new Frame({ width: maxPixels, height: 1, channels: channelCount({ aovs }) });
    this.row.samples.fill(samples);
    this.picture = new Film(this.row, aovs, look).display();
    this.rgba = new Float32Array(maxPixels * RGBA);
  }

  develop(sums: Float32Array, bytes: Uint8Array): void {
    const { rgba } = this;
    this.row.sums.set(sums);
    this.picture.readRow(0, rgba);
    for (let at = 0; at < bytes.length; at++) bytes[at] = saturate(rgba[at]) * 255 + 0.5;
  }
}
