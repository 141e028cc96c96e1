import type { SceneReader } from '../scene-file.js';
import { BlendScene } from './blend-scene.js';
import { BlenderProcess } from './blender-process.js';
import type { Answer } from './snapshot.js';

/** Blender holds a whole copy of the scene, so it is let go when frames are far apart, and started again. */
const IDLE_MS = 20_000;
/** Brings a frame that has been through seconds back to a whole number. */
const SUBFRAMES = 4096;

/**
 * Has the user's Blender evaluate each frame that is asked for. Whatever moves it then moves here: keys, drivers,
 * constraints, modifiers, baked simulations and camera markers.
 */
export const read: SceneReader = async ({ path, warn, inputs }) => {
  const built = new BlendScene();
  let blender: BlenderProcess | undefined;
  let idle: NodeJS.Timeout | undefined;
  const release = (): void => {
    blender?.close();
    blender = undefined;
  };

  async function show(frame?: number): Promise<Answer['settings']> {
    clearTimeout(idle);
    blender ??= new BlenderProcess(path);
    try {
      const { settings, snapshot } = await blender.ask(frame, built.assets);
      for (const warning of [...settings.warnings, ...snapshot.warnings]) warn(warning);
      built.show(snapshot);
      idle = setTimeout(release, IDLE_MS).unref();
      return settings;
    } catch (error) {
      release();
      throw error;
    }
  }

  const { options, timeline, files, glassShowsLighting } = await show();
  for (const file of files) inputs.add(file);
  built.scene.userData.glassShowsLighting = glassShowsLighting;
  let shown = timeline.current;
  let queue: Promise<unknown> = Promise.resolve();
  return {
    scene: built.scene,
    cameras: built.cameras,
    timeline,
    settings: { ...options, fps: timeline.fps, floor: options.transparent && built.hasShadowCatcher },
    durationSeconds: (timeline.last - 1) / timeline.fps,
    update(seconds) {
      const frame = Math.round((1 + seconds * timeline.fps) * SUBFRAMES) / SUBFRAMES;
      const updated = queue.then(async () => {
        if (frame !== shown) await show(frame);
        shown = frame;
      });
      queue = updated.catch(() => {});
      return updated;
    },
  };
};
