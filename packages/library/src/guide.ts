import type { Farm } from '@rayfabric/farm';
import {
  type Manifest,
  type RenderSettings,
  type Tracer,
  type TrainingOptions,
  trainGuide,
  WORK_PER_SECOND,
} from '@rayfabric/tracer';

/** A scene with its guide, which the nodes keep until it is released. */
export interface Guide {
  manifest: Manifest;
  /** What training took on the simulated clock, if there is one, with one thread to learn. */
  simulatedSeconds: number;
  release(): void;
}

/** Shares out the training over the farm. Undefined if the picture is not to be guided. */
export async function trainOnFarm(
  { farm, tracer }: { farm: Farm; tracer: Tracer },
  manifest: Manifest,
  picture: RenderSettings,
  options: Omit<TrainingOptions, 'renderPaths'>,
): Promise<Guide | undefined> {
  const scene = tracer.open(manifest);
  // While the nodes keep the scene itself, each new guide costs them one blob and no linking.
  const held = farm.hold(manifest);
  let simulatedSeconds = 0;
  try {
    const training = await trainGuide(tracer, scene, picture, {
      ...options,
      async renderPaths(from, settings) {
        const rendered = await farm.render({ manifest: from.manifest, settings, isTraining: true }, options);
        simulatedSeconds += rendered.simulatedSeconds ?? 0;
        return rendered.frame.sums;
      },
    });
    if (!training) return undefined;
    try {
      const guide = training.scene.manifest;
      return {
        manifest: guide,
        simulatedSeconds: simulatedSeconds + training.work / WORK_PER_SECOND,
        ...farm.hold(guide),
      };
    } finally {
      training.scene.release();
    }
  } finally {
    held.release();
    scene.release();
  }
}
