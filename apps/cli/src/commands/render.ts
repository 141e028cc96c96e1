import { findRank, followRank, LeadingRank, type Rank } from '@rayfabric/farm/launch';
import { Command, CommanderError } from 'commander';
import { addFlags } from '../flags/flag.js';
import {
  CAMERA_FLAGS,
  DEVELOPING_FLAGS,
  FARM_FLAGS,
  renderOptionsOf,
  SAMPLING_FLAGS,
  SCENE_FLAGS,
} from '../flags/picture.js';
import { DEVICE_FLAGS, FABRIC_FLAGS, TRANSPORT_FLAGS, transportOptionsOf } from '../flags/transport.js';
import { rdmaObstacle } from '../rdma.js';
import { interruption } from '../terminal/interruption.js';
import { printJson, tell, warn } from '../terminal/output.js';
import { ANIMATION_FLAGS, CLUSTER_FLAGS, REPORTING_FLAGS, type RenderFlags } from './render/flags.js';
import { runJob } from './render/job.js';
import {
  type Launcher,
  type LaunchRequest,
  manualLauncher,
  ranksLauncher,
  rankThreads,
  sshLauncher,
} from './render/launcher.js';
import { closingReport, jsonReport } from './render/report.js';

const EXAMPLES = `
Examples:
  rayfabric render model.glb -o model.png
  rayfabric render room.glb --env sky.hdr --spp 256 --hosts a,b,c --watch -o room.exr
  rayfabric render fox.glb --frames 1-120 -o out/f-####.png`;

/** Leaves usage errors to rank 0. Were it to fail first, the launcher would end rank 0 before that had said why. */
class FollowerCommand extends Command {
  override error(): never {
    throw new CommanderError(0, 'rayfabric.follower', 'rank 0 reports usage errors');
  }
}

export function renderCommand(): Command {
  const follows = Boolean(findRank()?.rank) && !process.argv.includes('--alone');
  const command = new (follows ? FollowerCommand : Command)('render')
    .description('Render a scene to an image, or to a sequence of them.')
    .argument('<scene>', 'glTF, GLB, OBJ, PLY, STL, or a three.js module')
    .requiredOption('-o, --output <file>', 'PNG, EXR, JPEG, WebP or AVIF');
  addFlags(command, REPORTING_FLAGS, SAMPLING_FLAGS, CAMERA_FLAGS, SCENE_FLAGS, DEVELOPING_FLAGS, ANIMATION_FLAGS);
  addFlags(command, FARM_FLAGS, CLUSTER_FLAGS, TRANSPORT_FLAGS, FABRIC_FLAGS, DEVICE_FLAGS);
  return command.addHelpText('after', EXAMPLES).action(run);
}

async function run(scene: string, flags: RenderFlags): Promise<void> {
  const signal = interruption('The same command continues from the tiles that are finished.');
  const { nodes, threads } = renderOptionsOf(flags);
  const request = { flags, nodes, threads, transport: transportOptionsOf(flags) };
  const rank = flags.alone ? undefined : findRank();
  const command = [scene, JSON.stringify(flags)];

  if (rank && rank.rank > 0) return follow(rank, command, request, signal);
  if (!rank) {
    const overSsh = (flags.hosts ?? flags.hostfile) !== undefined;
    return render(scene, flags, overSsh ? await sshLauncher(request) : manualLauncher(request), signal);
  }

  const leader = await LeadingRank.open(rank, command);
  try {
    await render(scene, flags, await ranksLauncher(request, rank, leader, signal), signal);
  } finally {
    const absent = await leader.close(signal);
    if (absent > 0 && !signal.aborted)
      warn(`${absent} of ${rank.size} ranks never came; is the working folder shared?`);
  }
}

async function render(scene: string, flags: RenderFlags, launcher: Launcher, signal: AbortSignal): Promise<void> {
  const outcome = await runJob(scene, flags, launcher, signal);
  tell(closingReport(outcome));
  if (flags.json) printJson(jsonReport(outcome));
}

async function follow(
  rank: Rank,
  command: string[],
  { threads, transport }: LaunchRequest,
  signal: AbortSignal,
): Promise<void> {
  const hasRdma = transport.transport !== 'tcp' && !(await rdmaObstacle(transport));
  await followRank(rank, command, { hasRdma, threads: rankThreads(threads, rank), signal });
}
