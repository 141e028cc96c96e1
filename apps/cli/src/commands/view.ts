import { basename } from 'node:path';
import type { Peers } from '@rayfabric/farm/launch';
import {
  Cluster,
  checkOptions,
  hasSavedSettings,
  type RenderOptions,
  SceneView,
  withSavedSettings,
} from '@rayfabric/library';
import type { ViewSession } from '@rayfabric/viewer';
import type { Command } from 'commander';
import { CLUSTER_FLAGS, type ClusterFlags, clusterOptionsOf } from '../flags/cluster.js';
import { addFlags, flag, valuesOf } from '../flags/flag.js';
import { type Address, address } from '../flags/parsers.js';
import {
  CAMERA_FLAGS,
  DEVELOPING_FLAGS,
  FARM_FLAGS,
  renderOptionsOf,
  SAMPLING_FLAGS,
  SCENE_FLAGS,
} from '../flags/picture.js';
import { DEVICE_FLAGS, FABRIC_FLAGS, TRANSPORT_FLAGS } from '../flags/transport.js';
import { endingOf, servePage } from '../live-page.js';
import { asRank, rankedCommand } from '../ranks.js';
import { startedFarm } from '../started-farm.js';
import { asFlags, quoted } from '../terminal/as-flags.js';
import { interruption } from '../terminal/interruption.js';
import { tell, warn } from '../terminal/output.js';

interface ViewFlags extends ClusterFlags {
  watchAt?: Address;
  size?: object;
}

const PICTURE_FLAGS = [SAMPLING_FLAGS, CAMERA_FLAGS, SCENE_FLAGS, DEVELOPING_FLAGS];
const PAGE_FLAGS = {
  title: 'Options',
  flags: [flag('--watch-at <host:port>', 'where to serve the page', address, 'a free port on loopback')],
};

const EXAMPLES = `
Examples:
  rayfabric view model.glb
  srun -N 8 rayfabric view room.glb --spp 1024 --watch-at 0.0.0.0:8000`;

export function viewCommand(): Command {
  const command = rankedCommand('view')
    .description('Look around a scene in the browser, while a farm renders it.')
    .argument('<scene>', 'anything that `render` takes');
  addFlags(
    command,
    PAGE_FLAGS,
    ...PICTURE_FLAGS,
    FARM_FLAGS,
    CLUSTER_FLAGS,
    TRANSPORT_FLAGS,
    FABRIC_FLAGS,
    DEVICE_FLAGS,
  );
  return command.addHelpText('after', EXAMPLES).action(async (scene: string, flags: ViewFlags) => {
    const signal = interruption();
    await asRank(scene, flags, signal, (ranks) => serve(scene, flags, signal, ranks));
  });
}

async function serve(file: string, flags: ViewFlags, signal: AbortSignal, ranks?: Peers): Promise<void> {
  let session: ViewSession | undefined;
  const onWarning = (message: string): void => {
    warn(message);
    session?.dashboard.log('warning', message);
  };
  const given = {
    ...renderOptionsOf(flags),
    ...clusterOptionsOf(flags),
    signal,
    onWarning,
    onNotice: tell,
  };
  const cluster = new Cluster(checkOptions(given), ranks);
  try {
    const scene = cluster.openFile(file, onWarning);
    const [farm, viewer] = await Promise.all([
      startedFarm(cluster, flags, ranks !== undefined),
      import('@rayfabric/viewer'),
    ]);
    const saved = hasSavedSettings(file) ? await scene.saved(signal) : undefined;
    const options = withSavedSettings(given, saved?.settings);
    const job = {
      title: basename(file),
      transport: farm.statistics().transport.name,
      options,
      isSizeFixed: flags.size !== undefined || options.region !== undefined,
      commandFor: (changes: RenderOptions) => renderCommandFor(file, flags, changes),
    };
    const server = await servePage(flags.watchAt);
    session = new viewer.ViewSession(job, server);
    viewer.followNodes(farm, session.dashboard);
    const view = await SceneView.open(cluster, scene, options);
    tell(`View at ${server.url} until this command ends; Ctrl-C ends it.`);
    const stopped = new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    await Promise.race([session.show(view), stopped]).finally(() => signal.throwIfAborted());
  } catch (error) {
    await session?.close(endingOf(error));
    throw error;
  } finally {
    await cluster.close();
  }
}

function renderCommandFor(file: string, flags: ViewFlags, { width, height, ...changes }: RenderOptions): string {
  const { sceneLights, denoise, ...values } = { ...valuesOf<RenderOptions>(flags, ...PICTURE_FLAGS), ...changes };
  const picture = {
    ...values,
    size: { width, height },
    sceneLights: sceneLights ? undefined : sceneLights,
    denoise: denoise || undefined,
  };
  const scene = file.startsWith('-') ? `./${file}` : file;
  const output = `${basename(file).replace(/\.[^.]*$/, '')}-view.png`;
  return ['rayfabric render', quoted(scene), ...asFlags(picture), '-o', quoted(output)].join(' ');
}
