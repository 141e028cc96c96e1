import type { Command } from 'commander';
import { CLUSTER_FLAGS } from '../flags/cluster.js';
import { addFlags } from '../flags/flag.js';
import { DEVELOPING_FLAGS, FARM_FLAGS, SAMPLING_FLAGS } from '../flags/picture.js';
import { DEVICE_FLAGS, FABRIC_FLAGS, TRANSPORT_FLAGS } from '../flags/transport.js';
import { asRank, rankedCommand } from '../ranks.js';
import { interruption } from '../terminal/interruption.js';
import { printJson, tell } from '../terminal/output.js';
import { ANIMATION_FLAGS, REPORTING_FLAGS, type RenderFlags, STAGING_FLAGS } from './render/flags.js';
import { runJob } from './render/job.js';
import { closingReport, jsonReport } from './render/report.js';

const EXAMPLES = `
Examples:
  rayfabric render model.glb -o model.png
  rayfabric render room.glb --env sky.hdr --spp 256 --hosts a,b,c --watch -o room.exr
  rayfabric render fox.glb --frames 1-120 -o out/f-####.png
  rayfabric render shot.blend --multilayer --passes cryptomatte,motion -o shot.exr`;

export function renderCommand(): Command {
  const command = rankedCommand('render')
    .description('Render a scene to an image, or to a sequence of them.')
    .argument('<scene>', 'glTF, GLB, OBJ, PLY, STL, .blend, or a three.js module')
    .requiredOption('-o, --output <file>', 'PNG, EXR, JPEG, WebP, AVIF or MP4');
  addFlags(command, REPORTING_FLAGS, SAMPLING_FLAGS, ...STAGING_FLAGS, DEVELOPING_FLAGS, ANIMATION_FLAGS);
  addFlags(command, FARM_FLAGS, CLUSTER_FLAGS, TRANSPORT_FLAGS, FABRIC_FLAGS, DEVICE_FLAGS);
  return command.addHelpText('after', EXAMPLES).action(run);
}

async function run(scene: string, flags: RenderFlags): Promise<void> {
  const signal = interruption('The same command continues from the tiles that are finished.');
  await asRank(scene, flags, signal, async (ranks) => {
    const outcome = await runJob(scene, flags, signal, ranks);
    tell(closingReport(outcome));
    if (flags.json) printJson(jsonReport(outcome));
  });
}
