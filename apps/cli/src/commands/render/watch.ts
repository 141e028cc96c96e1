import { basename } from 'node:path';
import type { Farm } from '@rayfabric/farm';
import type { Frame } from '@rayfabric/film';
import type { Renderer } from '@rayfabric/library';
import type { JobWatcher } from '@rayfabric/viewer';
import { servePage } from '../../live-page.js';
import { tell } from '../../terminal/output.js';
import type { RenderFlags } from './flags.js';

/** Serves the page for `--watch`, and says where. */
export async function startWatching(
  scene: string,
  { watchAt }: RenderFlags,
  farm: Farm,
  renderer: () => Renderer,
  frames?: { first: number; last: number },
): Promise<JobWatcher> {
  const { followFarm, JobWatcher } = await import('@rayfabric/viewer');
  const { options } = renderer();
  const job = {
    title: basename(scene),
    transport: farm.statistics().transport.name,
    width: options.width,
    height: options.height,
    spp: options.spp,
    adaptive: options.noise !== undefined,
    denoise: Boolean(options.denoise),
    frames,
    asSaved: (frame: Frame) => renderer().asSaved(frame),
    develop: (frame: Frame) => renderer().develop(frame),
  };
  const watcher = new JobWatcher(job, await servePage(watchAt));
  followFarm(farm, watcher);
  tell(`Watch at ${watcher.url} until this command ends.`);
  return watcher;
}
