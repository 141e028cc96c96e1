// The AOVs from which the lighting of a scene is judged. `@rayfabric/film/aovs` says what their channels hold.
import type { NearestQuery } from '../bvh/query';
import { search } from '../bvh/traverse';
import { MaterialFlag, materialAt } from '../material';
import { dot, getX, getY, luminance, vec3 } from '../math/vector';
import { Aov } from './channels';
import type { Path } from './path';

/** Finds the first surface along the camera's ray, even one that the ray will pass. Call it before the path starts. */
export function surveyPassed(path: Path, seen: usize): void {
  const query = path.hit;
  query.direction = path.direction;
  query.passes = 0;
  query.distance = f32.MAX_VALUE;
  if (!search<NearestQuery>(seen, path.origin, query)) return;
  const material = materialAt(query.instance.material);
  path.interaction.describe(query, material);
  const isCulled =
    material.has(MaterialFlag.CulledFromBehind) && dot(path.direction, path.interaction.geometricNormal) > 0;
  if (!isCulled && !material.has(MaterialFlag.HasAlpha)) return;
  path.result.setAov(Aov.Passed, vec3(query.distance, <f32>query.instance.material, <f32>isCulled));
}

/** At the first surface, once its own glow has been gathered. */
export function surveySurface(path: Path): void {
  path.result.setAov(Aov.Lighting, f32x4(1, luminance(path.radiance), 0, luminance(path.bsdf.albedo)));
}

export function finishSurvey(path: Path): void {
  const surface = path.result.aov(Aov.Lighting);
  const reflected = getX(surface) * (luminance(path.result.rgba) - getY(surface));
  path.result.setAov(Aov.Lighting, f32x4.replace_lane(surface, 2, reflected));
}
