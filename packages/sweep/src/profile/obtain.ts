import { join } from 'node:path';
import { saveFiles } from '../output.js';
import type { PreparedScene, ProgressOptions } from '../prepared-scene.js';
import { type Profile, readProfile } from './profile.js';
import { PROFILE_SAMPLES, recordProfile, sourceOf } from './record.js';

const PROFILE_FILE = 'profile.json';

export interface ProfileOptions extends ProgressOptions {
  /** The most pixels × samples to render. */
  readonly samples?: number;
  onReuse?(path: string): void;
}

/** The profile saved in the folder if it is of this very frame, and otherwise a new one, which is saved there. */
export async function obtainProfile(
  prepared: PreparedScene,
  folder: string,
  options: ProfileOptions = {},
): Promise<Profile> {
  const { samples = PROFILE_SAMPLES } = options;
  const path = join(folder, PROFILE_FILE);
  const saved = await readProfile(path).catch(() => undefined);
  if (saved?.source === sourceOf(prepared, samples)) {
    options.onReuse?.(path);
    return { ...saved, scene: prepared.name };
  }
  const profile = await recordProfile(prepared, samples, options);
  await saveFiles(folder, { [PROFILE_FILE]: JSON.stringify(profile) });
  // As a rerun will read it, so that the two agree on the keys of an unfinished sweep's runs.
  return readProfile(path);
}
