import { minf, ONE_MINUS_EPSILON } from '../math/scalar';
import { add, getW, lengthSquared, mul, scale, splat, withW } from '../math/vector';
import { state } from '../render/state';
import { type Bsdf, Scatter } from './bsdf';
import { Lobe, nothing } from './lobes/lobe';

const ONLY_DIFFUSE: u32 = 1 << Lobe.Diffuse;

/**
 * The BSDF times the cosine, for light that arrives from `wi`. Leaves the density of sampling `wi` in `bsdf.pdf`.
 * @inline
 */
export function evaluateBsdf(bsdf: Bsdf, wi: v128): v128 {
  const response = bsdf.lobes === ONLY_DIFFUSE ? bsdf.diffuse.evaluate(wi) : sumRoughLobes(bsdf, wi);
  bsdf.pdf = getW(response);
  return withW(response, 0);
}

/**
 * Chooses where the path goes next, and takes it into or out of a volume. False if it ends here.
 * @inline
 */
export function sampleBsdf(bsdf: Bsdf, uLobe: f32, u: f32, v: f32): bool {
  if (bsdf.lobes !== ONLY_DIFFUSE) return bsdf.scatters && sampleMixture(bsdf, uLobe, u, v);
  bsdf.direction = bsdf.diffuse.sample(u, v);
  bsdf.weight = withW(bsdf.diffuse.color, 0);
  bsdf.pdf = getW(bsdf.diffuse.evaluate(bsdf.direction));
  bsdf.event = Scatter.Diffuse;
  return true;
}

/** @inline */
function withChance(bsdf: Bsdf, lobe: Lobe, response: v128): v128 {
  return mul(response, withW(splat(1), bsdf.chance(lobe)));
}

function sumRoughLobes(bsdf: Bsdf, wi: v128): v128 {
  let sum = nothing();
  if (!bsdf.isDiffuseOrGlossy) return sum;
  if (bsdf.isRough(Lobe.Diffuse)) sum = withChance(bsdf, Lobe.Diffuse, bsdf.diffuse.evaluate(wi));
  if (bsdf.isRough(Lobe.Specular)) sum = add(sum, withChance(bsdf, Lobe.Specular, bsdf.specular.evaluate(wi)));
  if (bsdf.isRough(Lobe.ThinWall)) sum = add(sum, withChance(bsdf, Lobe.ThinWall, bsdf.thinWall.evaluate(wi)));
  if (bsdf.isRough(Lobe.Glass)) sum = add(sum, withChance(bsdf, Lobe.Glass, bsdf.glass.evaluate(wi)));
  if (bsdf.isRough(Lobe.Sheen)) sum = add(sum, withChance(bsdf, Lobe.Sheen, bsdf.sheen.evaluate(wi)));
  if (bsdf.isRough(Lobe.Clearcoat)) sum = add(sum, withChance(bsdf, Lobe.Clearcoat, bsdf.clearcoat.evaluate(wi)));
  if (bsdf.isRough(Lobe.DiffuseTransmission)) {
    sum = add(sum, withChance(bsdf, Lobe.DiffuseTransmission, bsdf.diffuseTransmission.evaluate(wi)));
  }
  return mul(sum, withW(splat(1), 1 / bsdf.totalChance));
}

/** @inline */
function sampleLobe(bsdf: Bsdf, lobe: Lobe, uSpare: f32, u: f32, v: f32): v128 {
  switch (lobe) {
    case Lobe.Diffuse:
      return bsdf.diffuse.sample(u, v);
    case Lobe.Specular:
      return bsdf.specular.sample(u, v);
    case Lobe.ThinWall:
      return bsdf.thinWall.sample(u, v);
    case Lobe.Glass:
      return bsdf.glass.sample(uSpare, u, v);
    case Lobe.Sheen:
      return bsdf.sheen.sample(u, v);
    case Lobe.DiffuseTransmission:
      return bsdf.diffuseTransmission.sample(u, v);
    default:
      return bsdf.clearcoat.sample(u, v);
  }
}

/** @inline */
function smoothWeight(bsdf: Bsdf, lobe: Lobe): v128 {
  switch (lobe) {
    case Lobe.Specular:
      return bsdf.specular.smoothWeight();
    case Lobe.ThinWall:
      return bsdf.thinWall.smoothWeight();
    case Lobe.Glass:
      return bsdf.glass.smoothWeight();
    default:
      return bsdf.clearcoat.smoothWeight();
  }
}

function sampleMixture(bsdf: Bsdf, uLobe: f32, u: f32, v: f32): bool {
  let target = uLobe * bsdf.totalChance;
  let lobe = <Lobe>ctz(bsdf.lobes);
  for (let later = bsdf.lobes & (bsdf.lobes - 1); later !== 0 && target >= bsdf.chance(lobe); later &= later - 1) {
    target -= bsdf.chance(lobe);
    lobe = <Lobe>ctz(later);
  }
  const direction = sampleLobe(bsdf, lobe, minf(ONE_MINUS_EPSILON, target / bsdf.chance(lobe)), u, v);
  if (!(lengthSquared(direction) > 0)) return false;
  bsdf.direction = direction;

  if (bsdf.isRough(lobe)) {
    // Any rough lobe might have given this direction, so all of them weigh in.
    const response = sumRoughLobes(bsdf, direction);
    bsdf.pdf = getW(response);
    if (!(bsdf.pdf > 0)) return false;
    bsdf.weight = withW(scale(response, 1 / bsdf.pdf), 0);
    bsdf.event = lobe === Lobe.Diffuse ? Scatter.Diffuse : Scatter.Glossy;
  } else {
    bsdf.pdf = 0;
    bsdf.weight = withW(scale(smoothWeight(bsdf, lobe), bsdf.totalChance / bsdf.chance(lobe)), 0);
    bsdf.event = lobe === Lobe.ThinWall ? Scatter.Straight : Scatter.Specular;
  }
  if ((bsdf.lobes & (1 << Lobe.Glass)) !== 0 && bsdf.passesThrough(direction)) {
    state.interior.cross(bsdf.material, !bsdf.fromBehind);
  }
  return true;
}
