// Shares a path's light among four AOVs, by what its first surface did with it. Whatever the path has gathered since the
// last call goes the way that was last noted, so the four always add up to the picture.
import { evaluateBsdf } from '../material';
import { Lobe } from '../material/lobes/lobe';
import { add, div, mul, splat, sub } from '../math/vector';
import { Aov } from './channels';
import type { Path } from './path';

export const SPLIT_AOVS: u32 = (1 << Aov.Emission) | (1 << Aov.Diffuse) | (1 << Aov.Specular) | (1 << Aov.Transmission);

export function beginSplit(path: Path): void {
  path.result.clear(SPLIT_AOVS);
  path.splitRadiance = splat(0);
  path.diffuseShare = splat(0);
  path.splitAov = Aov.Emission;
}

/** Notes the direction from which light now comes to the first surface. It overwrites the BSDF's `pdf`. */
export function splitToward(path: Path, direction: v128, isSmooth: bool): void {
  const bsdf = path.bsdf;
  path.splitAov = bsdf.passesThrough(direction) ? Aov.Transmission : Aov.Specular;
  path.diffuseShare = splat(0);
  if (isSmooth || !bsdf.isRough(Lobe.Diffuse)) return;
  const whole = evaluateBsdf(bsdf, direction);
  path.diffuseShare = v128.and(div(bsdf.diffuse.evaluate(direction), whole), f32x4.gt(whole, splat(0)));
}

export function splitGathered(path: Path): void {
  const result = path.result;
  const gathered = sub(path.radiance, path.splitRadiance);
  const diffuse = mul(gathered, path.diffuseShare);
  result.setAov(Aov.Diffuse, add(result.aov(Aov.Diffuse), diffuse));
  result.setAov(path.splitAov, add(result.aov(path.splitAov), sub(gathered, diffuse)));
  path.splitRadiance = path.radiance;
}
