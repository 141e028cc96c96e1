import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { type Profile, runStudy, SCENE_STUDIES, type StudyName, type StudyResult } from '@rayfabric/sweep';
import { valuesOf } from '../../flags/flag.js';
import { ProgressBar } from '../../terminal/progress.js';
import { UsageError } from '../../usage-error.js';
import { gridOf, PICTURE_FLAGS } from './flags.js';
import { profileOf, SCENE_OR_PROFILE, savedProfile, withPreparedScene } from './inputs.js';
import type { Invocation } from './run-grid.js';

/** An interactive frame, unless the flags give another. */
const INTERACTIVE_FRAME = { size: { width: 1920, height: 1080 }, spp: 1 };

export function rerunStudy(name: StudyName, invocation: Invocation): Promise<StudyResult> {
  const { scene, flags, command, signal } = invocation;
  const { study, output: folder, json, cache, cacheSize, threads = availableParallelism(), ...others } = flags;
  const ofScene = ['nodes', 'profile', 'profileSamples', ...Object.keys(valuesOf(flags, ...PICTURE_FLAGS))];
  // Commander gives a flag that starts with --no- a value even when it is absent.
  const given = Object.keys(others).filter((key) => key !== 'sceneLights' || !flags.sceneLights);
  if (given.some((key) => !SCENE_STUDIES.includes(name) || !ofScene.includes(key))) {
    throw new UsageError(`--study ${name} chooses its own settings; leave them out, or sweep without --study`);
  }
  if (scene !== undefined && !SCENE_STUDIES.includes(name)) throw new UsageError(`--study ${name} takes no scene`);
  if (scene !== undefined && flags.profile !== undefined) throw new UsageError(SCENE_OR_PROFILE);

  const picture = name === 'interactive' ? { ...INTERACTIVE_FRAME, ...flags } : flags;
  const profile = (): Promise<Profile> =>
    flags.profile === undefined
      ? withPreparedScene(scene ?? exampleScene(), picture, (prepared) => profileOf(prepared, flags, signal))
      : savedProfile(flags.profile, flags);
  const bar = new ProgressBar();
  const onProgress = (done: number, total: number, share = done / total): void =>
    done < total ? bar.update(share) : bar.finish();
  return runStudy(name, { folder, threads, command, signal, profile, nodes: gridOf(flags).grid.nodes, onProgress });
}

/** This package lies two folders below the root in the repository, and three in an installed copy. */
function exampleScene(): string {
  const roots = ['../../../../../', '../../../../../../'].map((up) => new URL(up, import.meta.url));
  return roots.map((root) => fileURLToPath(new URL('scenes/cornell.js', root))).find(existsSync) as string;
}
