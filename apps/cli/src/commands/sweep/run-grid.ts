import { randomBytes } from 'node:crypto';
import { checkLocalNodes } from '@rayfabric/farm';
import { reportOnHost } from '@rayfabric/farm/launch';
import { checkNotInputs } from '@rayfabric/library';
import {
  type Cluster,
  filesOfSweep,
  type Grid,
  type Plan,
  type PreparedScene,
  type Profile,
  planSweep,
  prepareFolder,
  runSweep,
  type Sweep,
} from '@rayfabric/sweep';
import { howToJoin } from '../../terminal/join-command.js';
import { tell, warn } from '../../terminal/output.js';
import { ProgressBar } from '../../terminal/progress.js';
import { UsageError } from '../../usage-error.js';
import { gridOf, type SweepFlags } from './flags.js';
import { pictureOf, profileOf, SCENE_OR_PROFILE, savedProfile, withPreparedScene } from './inputs.js';

export interface Invocation {
  readonly scene?: string;
  readonly flags: SweepFlags;
  /** As typed, for the report. */
  readonly command: string;
  readonly signal: AbortSignal;
}

export async function runGrid({ scene, flags, command, signal }: Invocation): Promise<Sweep> {
  const { grid, localNodes } = gridOf(flags);
  const plan = planSweep(grid, flags);
  await checkInputs(plan, grid, flags, scene);
  for (const warning of plan.warnings) warn(warning);
  const saved = flags.profile === undefined ? undefined : await savedProfile(flags.profile, flags);
  checkNotInputs(
    filesOfSweep(flags.output),
    [grid.link, grid.topology, grid.tables].flatMap((paths) => paths ?? []),
  );
  await prepareFolder(flags.output);

  const run = (profile?: Profile, prepared?: PreparedScene): Promise<Sweep> => {
    const bar = new ProgressBar();
    const { output: folder, threads, repeats, targetFps } = flags;
    let isInvited = false;
    return runSweep(plan, {
      ...{ folder, profile, prepared, threads, repeats, targetFps, command, signal },
      cluster: clusterOf(flags, localNodes),
      onResume: (runs) => tell(`Carrying on: ${runs} of ${plan.runs.length} runs had finished.`),
      onRepeating: (runs) => tell(`Replaying ${runs} close runs with other seeds.`),
      onProgress: (done, total, share = done / total) =>
        done < total ? bar.update(share, `${done} of ${total} runs`) : bar.finish(`${total} of ${total} runs`),
      onWaiting(missing, join) {
        const how = howToJoin(join, { verbs: grid.transport?.includes('verbs'), stay: true });
        if (!isInvited) tell(`Waiting for ${missing} more to join ${how}`);
        isInvited = true;
      },
    });
  };
  const isSimulated = plan.runs.map(({ transport }) => transport === 'sim');
  if (saved && isSimulated.every(Boolean)) return run(saved);
  return withPreparedScene(scene as string, flags, async (prepared) =>
    run(isSimulated.some(Boolean) ? (saved ?? (await profileOf(prepared, flags, signal))) : undefined, prepared),
  );
}

/** Throws unless there is what the plan's transports need, and nothing that none of them would use. */
async function checkInputs({ runs }: Plan, grid: Grid, flags: SweepFlags, scene?: string): Promise<void> {
  const hasReal = runs.some(({ transport }) => transport !== 'sim');
  const hasSimulated = runs.some(({ transport }) => transport === 'sim');
  if (scene === undefined && (hasReal || flags.profile === undefined)) {
    throw new UsageError(hasReal ? 'real runs need a scene' : 'name a scene, a --profile or a --study');
  }
  if (scene !== undefined && flags.profile !== undefined && !hasReal) throw new UsageError(SCENE_OR_PROFILE);
  if (!flags.listen) for (const { nodes, transport } of runs) checkLocalNodes(nodes, transport === 'sim');
  if (!flags.listen && (flags.advertise ?? flags.wait) !== undefined) {
    throw new UsageError('--advertise and --wait are for workers that join; add --listen');
  }
  if (!hasReal && flags.repeats) throw new UsageError('--repeats has no effect on sim, whose runs repeat exactly');
  if (!hasSimulated && (flags.profile ?? flags.profileSamples)) throw new UsageError('only sim uses a profile');
  if (hasReal && flags.threads && grid.nodeThreads) throw new UsageError('give --threads or --node-threads, not both');
  if (flags.listen?.port === 0 && runs.length > 1) {
    throw new UsageError('each run listens anew, so --listen needs a fixed port for the workers to come back to');
  }
  const { passes, floor, region, noise } = pictureOf(flags);
  if (grid.tileFormat?.includes('display') && (passes?.length || region || noise !== undefined)) {
    throw new UsageError('--tile-format display takes no --passes, --region or --noise');
  }
  if (grid.tileFormat?.includes('rgba8') && (passes?.length || floor)) {
    throw new UsageError('--tile-format rgba8 has no room for --passes or --floor; use f16 or f32');
  }
  const verbs = runs.find(({ transport }) => transport === 'verbs');
  const obstacle =
    verbs && (await reportOnHost({ device: verbs.device, port: verbs.port, gidIndex: verbs.gidIndex })).obstacle;
  if (obstacle) throw new UsageError(obstacle);
}

function clusterOf({ listen, advertise, threads, wait }: SweepFlags, localNodes?: number): Cluster {
  return {
    listen: listen && `${listen.host}:${listen.port}`,
    advertise,
    // One token for the whole sweep, so that workers can follow it from run to run.
    token: process.env.RAYFABRIC_TOKEN || randomBytes(16).toString('hex'),
    localNodes,
    threads,
    waitForWorkersMs: wait && 1000 * wait,
  };
}
