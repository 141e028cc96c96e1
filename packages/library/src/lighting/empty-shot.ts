import type { Vector } from '@rayfabric/scene';
import type { RenderSettings, Tracer } from '@rayfabric/tracer';
import type { Shot } from '../scene/open-scene.js';
import { type Survey, surveyView } from './survey.js';

/** Nearly every shot shows the model to the first survey. The second is for a small or thin one. */
const SURVEY_WIDTHS = [12, 640];

/** The likely cause if nothing of the model shows in the shot, and the remedy. */
export async function whyEmpty(
  tracer: Tracer,
  shot: Shot,
  picture: Pick<RenderSettings, 'width' | 'height'>,
): Promise<string | undefined> {
  let survey: Survey | undefined;
  for (const wanted of SURVEY_WIDTHS) {
    const scale = Math.min(1, wanted / Math.max(picture.width, picture.height));
    const [width, height] = [picture.width, picture.height].map((side) => Math.max(1, Math.round(scale * side)));
    survey = await surveyView(tracer, shot.packed, {
      width,
      height,
      spp: survey ? 2 : 1,
      bounces: 0,
      camera: shot.camera,
    });
    if (survey.pixels.length > 0) return undefined;
  }
  if (survey?.passedBacks)
    return 'the camera sees only the backs of single-sided faces. Try another --azimuth, or flip them';
  if (survey?.passedTransparent)
    return 'its materials are wholly transparent. Check their opacity, or the d and Tr of an MTL file';
  const depths = depthsOfCorners(shot);
  if (depths.every((depth) => depth <= 0)) return 'it is behind the camera. Try --camera auto';
  if (depths.every((depth) => depth <= shot.camera.near))
    return "it is nearer than the camera's near plane. Try --camera auto";
  return 'it is outside the view, or too small to see, as when a stray part lies far away. Try --camera auto, or --look-at';
}

function depthsOfCorners({ camera: { matrix }, bounds: { min, max } }: Shot): number[] {
  const depthOf = (point: Vector): number =>
    point.reduce((sum, value, axis) => sum + (matrix[12 + axis] - value) * matrix[8 + axis], 0);
  return Array.from({ length: 8 }, (_, corner) =>
    depthOf([(corner & 1 ? max : min)[0], (corner & 2 ? max : min)[1], (corner & 4 ? max : min)[2]]),
  );
}
