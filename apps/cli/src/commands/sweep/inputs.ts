// What a sweep runs on: a packed scene for real runs, and a profile for simulated ones.
import { basename } from 'node:path';
import {
  type CheckedOptions,
  checkNotInputs,
  checkOptions,
  openSceneCache,
  packFile,
  settingsOf,
} from '@rayfabric/library';
import { filesOfSweep, obtainProfile, type PreparedScene, type Profile, readProfile, retarget } from '@rayfabric/sweep';
import { createTracer, trainGuide } from '@rayfabric/tracer';
import { valuesOf } from '../../flags/flag.js';
import { renderOptionsOf } from '../../flags/picture.js';
import { tell, warn } from '../../terminal/output.js';
import { ProgressBar } from '../../terminal/progress.js';
import { UsageError } from '../../usage-error.js';
import { PICTURE_FLAGS, type SweepFlags } from './flags.js';

export const SCENE_OR_PROFILE = '--profile replaces a scene; give one or the other';

export function pictureOf(flags: SweepFlags): CheckedOptions {
  return checkOptions({ ...renderOptionsOf(valuesOf(flags, ...PICTURE_FLAGS)), onWarning: warn });
}

/** Loads and packs the scene, and keeps it and its threads for as long as `use` takes. */
export async function withPreparedScene<T>(
  scene: string,
  flags: SweepFlags,
  use: (prepared: PreparedScene) => Promise<T>,
): Promise<T> {
  const picture = pictureOf(flags);
  const settings = settingsOf(picture);
  const cache = openSceneCache({ ...flags, onWarning: warn });
  const tracer = createTracer({ files: cache.files, threads: flags.threads });
  try {
    const { packed, inputs } = await packFile(scene, picture, tracer);
    checkNotInputs(filesOfSweep(flags.output), inputs);
    const training = await trainGuide(tracer, packed, settings, { mode: picture.guiding, fromFirstSample: true });
    if (training) tell('Paths are guided, as `render` would guide them. The times leave out the training.');
    return await use({
      name: basename(scene),
      tracer,
      scene: training?.scene ?? packed,
      settings,
      region: picture.region,
    });
  } finally {
    await tracer.close().finally(cache.close);
  }
}

export function profileOf(prepared: PreparedScene, flags: SweepFlags, signal: AbortSignal): Promise<Profile> {
  const bar = new ProgressBar();
  return obtainProfile(prepared, flags.output, {
    samples: flags.profileSamples,
    signal,
    onReuse: (path) => tell(`Using the profile in ${path}.`),
    onProgress: (done, total) => (done < total ? bar.update(done / total, 'profiling') : bar.finish('profiled')),
  });
}

/** `--size` and `--spp` scale a saved profile. Anything else about the picture would need a new one. */
export async function savedProfile(path: string, flags: SweepFlags): Promise<Profile> {
  const { size, spp, sceneLights, ...others } = valuesOf<{ size?: object; spp?: number; sceneLights?: boolean }>(
    flags,
    ...PICTURE_FLAGS,
  );
  if (Object.keys(others).length > 0 || sceneLights === false || flags.profileSamples) {
    throw new UsageError(
      'a saved profile takes only --size and --spp; to change more, sweep the scene without --profile',
    );
  }
  return retarget(await readProfile(path), { ...size, spp });
}
