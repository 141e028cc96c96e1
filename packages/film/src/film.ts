import type { Aov } from './aovs.js';
import { FilmError } from './errors.js';
import type { Frame } from './frame.js';
import { type ExposureFault, LightMeter } from './light-meter.js';
import { type Pass, passOf, radianceOf, ranksOf } from './passes.js';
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
  /** Clear glass has next to no alpha, so a highlight on it is given as much as it takes to show. */
  hasGlass?: boolean;
}

const LIGHT_PASSES: readonly Pass[] = ['emission', 'diffuse', 'specular', 'transmission'];

/** Develops a frame, finished or not, into pictures. */
export class Film {
  /** In stops, with 'auto' worked out. */
  readonly exposure: number;
  private readonly radiance: Picture;

  constructor(
    readonly frame: Frame,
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
    if (!pass) return this.overBackdrop(this.radiance);
    const picture = passOf(this.frame, this.aovs, pass);
    return pass === 'emission' ? this.withBackdropAdded(picture) : picture;
  }

  ranks(aov: 'objects' | 'materials', pair: number): Picture {
    return ranksOf(this.frame, this.aovs, aov, pair);
  }

  /**
   * sRGB in 0..1 with straight alpha. Normals become n / 2 + 1 / 2, depth runs from black to the farthest white, and
   * position and motion are scaled about grey to fit.
   */
  display(pass?: Pass): Picture {
    if (!pass) return srgbEncoded(this.overBackdrop(this.toneMapped(this.radiance)));
    if (pass === 'cryptomatte') throw new FilmError('unsupported-output', 'only EXR can hold the cryptomatte pass');
    const linear = this.linear(pass);
    if (pass === 'normal') return rescaled(linear, 0.5, 0.5);
    if (pass === 'depth') return rescaled(linear, 1 / largestSize(linear), 0);
    if (pass === 'position' || pass === 'motion') return rescaled(linear, 0.5 / (largestSize(linear) || 1), 0.5);
    if (pass === 'alpha' || pass === 'shadow') return linear;
    return srgbEncoded(LIGHT_PASSES.includes(pass) ? this.toneMapped(linear) : linear);
  }

  private toneMapped(radiance: Picture): Picture {
    const curve = TONE_CURVES[this.look.toneMapping ?? 'neutral'];
    const gain = 2 ** this.exposure;
    const { hasGlass } = this.look;
    // The curve is not linear, so it must see the surface's own colour rather than a blend with the void.
    return mapRows(radiance, (rgba) => {
      for (let at = 0; at < rgba.length; at += RGBA) {
        let alpha = rgba[at + 3];
        if (hasGlass && alpha < 1)
          alpha = rgba[at + 3] = Math.min(1, Math.max(alpha, gain * Math.max(rgba[at], rgba[at + 1], rgba[at + 2])));
        const factor = alpha > 0 ? gain / alpha : 0;
        for (let c = at; c < at + 3; c++) rgba[c] *= factor;
        curve(rgba, at);
        for (let c = at; c < at + 3; c++) rgba[c] = Math.min(rgba[c], 1) * alpha;
      }
    });
  }

  /** The backdrop counts as emitted, so that the passes of light add up to the picture. */
  private withBackdropAdded(emission: Picture): Picture {
    const { backdrop } = this.look;
    if (!backdrop) return emission;
    const front = new Float32Array(emission.width * RGBA);
    const readRow: Picture['readRow'] = (y, rgba) => {
      this.radiance.readRow(y, front);
      emission.readRow(y, rgba);
      for (let at = 0; at < rgba.length; at += RGBA) {
        for (let c = 0; c < 3; c++) rgba[at + c] += (1 - front[at + 3]) * backdrop[c];
      }
    };
    return { ...emission, readRow };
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

function largestSize(picture: Picture): number {
  let largest = 0;
  for (const rgba of rowsOf(picture)) {
    for (let at = 0; at < rgba.length; at++) if (at % RGBA < 3) largest = Math.max(largest, Math.abs(rgba[at]));
  }
  return largest;
}
