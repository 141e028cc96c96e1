import { basename } from 'node:path';
import type { Farm } from '@rayfabric/farm';
import type { Renderer, Sequence } from '@rayfabric/library';
import type { JobWatcher } from '@rayfabric/viewer';
import { servePage } from '../../live-page.js';
import { tell } from '../../terminal/output.js';
import type { RenderFlags } from './flags.js';

/** Serves the page for `--watch`, and says where. */
export async function startWatching(
  scene: string,
  { watchAt }: RenderFlags,
  farm: Farm,
  renderer: Renderer,
  sequence?: Sequence,
): Promise<JobWatcher> {
  const { followFarm, JobWatcher } = await import('@rayfabric/viewer');
  const { options } = renderer;
  const job = {
    title: basename(scene),
    transport: farm.statistics().transport.name,
    width: options.width,
    height: options.height,
    spp: options.spp,
    adaptive: options.noise !== undefined,
    denoise: Boolean(options.denoise),
    frames: sequence && { first: sequence.first, last: sequence.last },
    asSaved: renderer.asSaved.bind(renderer),
    develop: renderer.develop.bind(renderer),
  };
  const watcher = new JobWatcher(job, await servePage(watchAt));
  followFarm(farm, watcher);
  tell(`Watch at ${watcher.url} until this command ends.`);
  return watcher;
}
