import { exp4, sinTurns4 } from '../math/functions';
import { clamp, mix, safeSqrt, square } from '../math/scalar';
import { add, clamp4, div, dotEach, getW, mul, scale, splat, sub, vec3 } from '../math/vector';
import { schlick } from './fresnel';

// Thin-film interference as KHR_materials_iridescence takes it from Belcour and Barla (2017).

/** A film thinner than this fades into the air above it. */
const VANISHING_NM: f32 = 0.03;
const INTERFERENCE_ORDERS = 2;

/** @inline */
function normalReflectance(iorA: v128, iorB: v128): v128 {
  const ratio = div(sub(iorA, iorB), add(iorA, iorB));
  return mul(ratio, ratio);
}

/** The eye's linear rgb response to a fringe with this difference of optical path, and this phase in each channel. */
function fringeColor(pathNm: f32, phaseTurns: v128): v128 {
  // The Fourier transforms of Gaussians fitted to the CIE curves: X's first peak, Y, Z, and X's second peak.
  const amplitude = f32x4(0.8466, 1.0002, 1.0011, 0.15387);
  const turnsPerNm = f32x4(1.681e-3, 1.7953e-3, 2.2084e-3, 2.2399e-3);
  const decayPerNm2 = f32x4(1.70855e-7, 3.67331e-7, 2.61035e-7, 1.78766e-7);
  const turns = add(scale(turnsPerNm, pathNm), v128.shuffle<f32>(phaseTurns, phaseTurns, 0, 1, 2, 0));
  const peaks = mul(mul(amplitude, sinTurns4(add(turns, splat(0.25)))), exp4(scale(decayPerNm2, -square(pathNm))));
  return dotEach(
    add(peaks, vec3(getW(peaks), 0, 0)),
    vec3(3.2404542, -1.5371385, -0.4985314),
    vec3(-0.969266, 1.8760108, 0.041556),
    vec3(0.0556434, -0.2040259, 1.0572252),
  );
}

/** The reflectance of a film that lies on a base of reflectance `baseF0`, seen at `cosine` to its normal. */
export function filmReflectance(baseF0: v128, filmIor: f32, thicknessNm: f32, cosine: f32): v128 {
  const one = splat(1);
  const ior = mix(1, filmIor, clamp(thicknessNm / VANISHING_NM, 0, 1));
  const cosineInFilm = safeSqrt(1 - (1 - square(cosine)) / square(ior));
  const root = f32x4.sqrt(clamp4(baseF0, splat(0), splat(0.9999)));
  const baseIor = div(add(one, root), sub(one, root));

  const top = schlick(normalReflectance(splat(ior), one), one, cosine);
  const bottom = schlick(normalReflectance(baseIor, splat(ior)), one, cosineInFilm);
  const entering = sub(one, top);
  const roundTrip = clamp4(mul(top, bottom), splat(0), splat(0.9999));
  const returning = div(mul(mul(entering, entering), bottom), sub(one, roundTrip));

  const pathNm: f32 = 2 * ior * thicknessNm * cosineInFilm;
  // The two reflections differ by half a turn, unless the film is denser than the base as well as the air.
  const phaseTurns = v128.and(splat(0.5), f32x4.ge(baseIor, splat(ior)));
  let reflectance = add(top, returning);
  let amplitude = scale(sub(returning, entering), 2);
  for (let order: f32 = 1; order <= <f32>INTERFERENCE_ORDERS; order++) {
    amplitude = mul(amplitude, f32x4.sqrt(roundTrip));
    reflectance = add(reflectance, mul(amplitude, fringeColor(order * pathNm, scale(phaseTurns, order))));
  }
  return clamp4(reflectance, splat(0), one);
}
