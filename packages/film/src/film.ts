import type { Aov, Pass } from './aovs.js';
import type { Frame } from './frame.js';
import { type ExposureFault, LightMeter } from './light-meter.js';
import { passOf, radianceOf } from './passes.js';
import { mapRows, type Picture, RGBA, type Rgb, rowsOf } from './picture.js';
import { encodeSrgb } from './srgb.js';
import { TONE_CURVES, type ToneMapping } from './tone-mapping.js';

/** How radiance becomes a picture. */
export interface Look {
  /** In stops: each doubles the brightness. Default 0. */
  exposure?: number | 'auto';
  /** Default 'neutral'. */
  toneMapping?: ToneMapping;
  /** Keeps the frame's alpha. */
  transparent?: boolean;
  /** A linear colour put behind the frame's alpha, after tone mapping, so that it shows exactly as given. */
  backdrop?: Rgb;
}

/** Develops a frame, finished or not, into pictures. */
export class Film {
  /** In stops, with 'auto' worked out. */
  readonly exposure: number;
  private readonly radiance: Picture;

  constructor(
    private readonly frame: Frame,
    private readonly aovs: readonly Aov[] = [],
    private readonly look: Look = {},
  ) {
    this.radiance = radianceOf(frame, aovs, Boolean(look.transparent || look.backdrop));
    this.exposure = look.exposure === 'auto' ? new LightMeter(this.radiance).stopsToMiddleGrey() : (look.exposure ?? 0);
  }

  exposureFault(): ExposureFault | undefined {
    return new LightMeter(this.radiance).fault(this.exposure);
  }

  /** Values as they were traced, with no exposure or tone mapping. Alpha is premultiplied. */
  linear(pass?: Pass): Picture {
    return pass ? passOf(this.frame, this.aovs, pass) : this.overBackdrop(this.radiance);
  }

  /** sRGB in 0..1 with straight alpha. Normals become n / 2 + 1 / 2, and depth runs from black to the farthest white. */
  display(pass?: Pass): Picture {
    if (pass === 'normal') return rescaled(this.linear(pass), 0.5, 0.5);
    if (pass === 'depth') return rescaled(this.linear(pass), 1 / largestRed(this.linear(pass)), 0);
    return srgbEncoded(pass ? this.linear(pass) : this.overBackdrop(this.toneMapped()));
  }

  private toneMapped(): Picture {
    const curve = TONE_CURVES[this.look.toneMapping ?? 'neutral'];
    const gain = 2 ** this.exposure;
    // The curve is not linear, so it must see the surface's own colour rather than a blend with the void.
    return mapRows(this.radiance, (rgba) => {
      for (let at = 0; at < rgba.length; at += RGBA) {
        const alpha = rgba[at + 3];
        const factor = alpha > 0 ? gain / alpha : 0;
        for (let c = at; c < at + 3; c++) rgba[c] *= factor;
        curve(rgba, at);
        for (let c = at; c < at + 3; c++) rgba[c] = Math.min(rgba[c], 1) * alpha;
      }
    });
  }

  private overBackdrop(picture: Picture): Picture {
    const { backdrop } = this.look;
    if (!backdrop) return picture;
    const fill = (rgba: Float32Array): void => {
      for (let at = 0; at < rgba.length; at += RGBA) {
        for (let c = 0; c < 3; c++) rgba[at + c] += (1 - rgba[at + 3]) * backdrop[c];
        rgba[at + 3] = 1;
      }
    };
    return mapRows(picture, fill, false);
  }
}

function srgbEncoded(premultiplied: Picture): Picture {
  return mapRows(premultiplied, (rgba) => {
    for (let at = 0; at < rgba.length; at += RGBA) {
      const alpha = rgba[at + 3];
      for (let c = at; c < at + 3; c++) rgba[c] = alpha > 0 ? encodeSrgb(rgba[c] / alpha) : 0;
    }
  });
}

function rescaled(picture: Picture, scale: number, offset: number): Picture {
  return mapRows(picture, (rgba) => {
    for (let at = 0; at < rgba.length; at += RGBA) {
      for (let c = at; c < at + 3; c++) rgba[c] = rgba[c] * scale + offset;
    }
  });
}

function largestRed(picture: Picture): number {
  let largest = 0;
  for (const rgba of rowsOf(picture)) {
    for (let at = 0; at < rgba.length; at += RGBA) largest = Math.max(largest, rgba[at]);
  }
  return largest;
}
