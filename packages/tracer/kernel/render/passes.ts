// The AOVs that describe the first surface. `@rayfabric/film/aovs` says what their channels hold.
import { meshOf } from '../geometry/mesh';
import { type Material, MaterialFlag, materialAt } from '../material';
import { add, scale, splat, sub, vec3 } from '../math/vector';
import { Aov, type Channels } from './channels';
import type { Image } from './image';
import type { Path } from './path';
import { beginSample } from './sampler';
import { bindScene, scene } from './scene';
import { surveySurface } from './survey';

/** Once the BSDF has been prepared. */
export function recordSurface(path: Path, image: Image, material: Material): void {
  const result = path.result;
  result.setAov(Aov.Albedo, path.bsdf.albedo);
  result.setAov(Aov.Normal, path.bsdf.normal);
  result.setAov(Aov.Objects, vec3(path.hit.instance.id, 0, 0));
  result.setAov(Aov.Materials, vec3(material.id, 0, 0));
  recordGeometry(path, image, result);
  if (image.wants(Aov.Lighting)) surveySurface(path);
}

/** Traces a ray through the middle of the lens and of the shutter's time, so that geometry has no noise. */
export function recordCentre(path: Path, image: Image, x: f32, y: f32, sums: Channels): void {
  bindScene(image.instant(0));
  beginSample(0);
  image.camera.generateRay(path, x, y, 0, 0);
  path.begin(0);
  if (!path.extend(scene.world)) return;
  const material = materialAt(path.hit.instance.material);
  if (material.has(MaterialFlag.Holdout) || (material.has(MaterialFlag.ShadowCatcher) && image.wants(Aov.Shadow)))
    return;
  path.interaction.describe(path.hit, material);
  recordGeometry(path, image, sums);
}

function recordGeometry(path: Path, image: Image, channels: Channels): void {
  const position = path.interaction.position;
  channels.setAov(Aov.Depth, splat(image.camera.depthOf(position)));
  channels.setAov(Aov.Position, asHit(add(position, scene.origin)));
  if (scene.nextFrame) channels.setAov(Aov.Motion, asHit(motionInPixels(path, image)));
}

/** @inline */
function asHit(value: v128): v128 {
  return v128.shuffle<f32>(splat(1), value, 0, 4, 5, 6);
}

function motionInPixels(path: Path, image: Image): v128 {
  const hit = path.hit;
  const mesh = meshOf(hit);
  const now = path.interaction.position;
  const bent = mesh.displacements
    ? add(now, hit.instance.toWorld.times(mesh.interpolate(mesh.displacements, hit)))
    : now;
  const next = scene.motionOf(hit.instance.number).apply(bent);
  const nextCamera = scene.nextCamera;
  if (!nextCamera.isOrthographic && !(nextCamera.depthOf(next) > 0)) return splat(0);
  const from = image.camera.project(now, sub(now, image.camera.position));
  return scale(sub(nextCamera.project(next, sub(next, nextCamera.position)), from), 0.5 * <f32>image.height);
}
