import type { CheckedOptions } from './check-options.js';
import type { Cluster } from './cluster.js';
import { checkOutputs } from './outputs.js';
import { Renderer } from './renderer.js';
import type { Rendering } from './rendering.js';
import type { OpenScene } from './scene/open-scene.js';

/** One picture of a scene. Live objects have been read by the time this returns. */
export async function renderStill(cluster: Cluster, scene: OpenScene, options: CheckedOptions): Promise<Rendering> {
  const { output } = options;
  const shot = scene.shot(options);
  // A mistake in the options is told at once, however long the scene takes to load.
  shot.catch(() => {});
  try {
    if (output !== undefined) await checkOutputs(output, options);
    const renderer = await Renderer.create(cluster, options);
    return await renderer.render(await shot, { output });
  } finally {
    shot.then(({ packed }) => packed.release()).catch(() => {});
  }
}
