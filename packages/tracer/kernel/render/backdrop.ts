// Where a path ends on what the film will put behind the picture: nothing, a holdout, or a floor that shows only shadows.
import { noCell } from '../guide/cell';
import { skyPdf, skyRadiance } from '../light';
import { Scatter, sampleBsdf } from '../material';
import { clamp, maxf, minf, mix } from '../math/scalar';
import {
  add,
  getX,
  getY,
  isBlack,
  luminance,
  maxComponent,
  mul,
  negate,
  scale,
  splat,
  sub,
  vec3,
} from '../math/vector';
import { Aov } from './channels';
import { choice, pointU, pointV, scatterGroup } from './dimensions';
import { lightVisibility, skyWeight, unshadowedLight } from './gather';
import type { Image } from './image';
import type { Path } from './path';
import { sample4d } from './sampler';

/** A caught shadow fades out between these shares of the way from the picture's centre to its edge. */
const SHADOW_FADE_START: f32 = 0.76;
const SHADOW_FADE_END: f32 = 0.97;

/**
 * Alpha is one number, so it takes only what the glass on the way has passed of every colour. The rest is the glass's
 * tint, of a backdrop that gets `brightness` of its light.
 */
export function showBackdrop(path: Path, image: Image, brightness: f32): void {
  const clear = minf(1, -maxComponent(negate(path.throughput)));
  path.alpha = 1 - clear;
  path.radiance = add(path.radiance, scale(mul(sub(path.throughput, splat(clear)), image.backdrop), brightness));
}

/** Measures the direct light on a shadow catcher twice over, with the same samples: as it is, and with nothing in the way. */
export function catchShadow(path: Path, image: Image): void {
  const interaction = path.interaction;
  let unshadowed = unshadowedLight(path, image);
  let shadowed = isBlack(unshadowed) ? unshadowed : mul(unshadowed, lightVisibility(path));
  const bsdf = path.bsdf;
  const u = sample4d(scatterGroup(path.segments));
  if (sampleBsdf(bsdf, choice(u), pointU(u), pointV(u))) {
    const direction = bsdf.direction;
    const lightPdf =
      bsdf.event === Scatter.Specular
        ? <f32>0
        : skyPdf(direction, interaction.position, bsdf.receivingNormal, noCell());
    const sky = scale(mul(bsdf.weight, skyRadiance(direction)), skyWeight(bsdf.pdf, lightPdf));
    unshadowed = add(unshadowed, sky);
    shadowed = add(shadowed, mul(sky, path.visibility(direction, Infinity, false)));
  }
  const whole = luminance(unshadowed);
  const left = mix(luminance(shadowed), whole, fadeAtEdge(path, image));
  showBackdrop(path, image, whole > 0 ? left / whole : 1);
  path.result.setAov(Aov.Shadow, scale(vec3(1, whole, left), 1 - path.alpha));
}

/** From 0 to 1. An even sky's shadow has no end, and would show as an edge where the picture is put on a page. */
function fadeAtEdge(path: Path, image: Image): f32 {
  const point = path.interaction.position;
  const place = f32x4.abs(image.placeOf(point, sub(point, image.camera.position)));
  const t = clamp((maxf(getX(place), getY(place)) - SHADOW_FADE_START) / (SHADOW_FADE_END - SHADOW_FADE_START), 0, 1);
  return t * t * (3 - 2 * t);
}
