import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { buildSubnet, drawSubnet, exportSubnet, PATTERNS, ROUTINGS } from '@rayfabric/transport/fabric';
import { Command } from 'commander';
import { byteCount, choice, integer, list, number } from '../flags/parsers.js';
import { printJson, tell, warn } from '../terminal/output.js';
import { UsageError } from '../usage-error.js';
import { analyse, type FabricFlags, MOST_HOSTS_SIMULATED_UNASKED } from './fabric/analyse.js';
import { describeFabric } from './fabric/describe.js';

const DEFAULT_HOSTS = 32;

export function fabricCommand(): Command {
  return new Command('fabric')
    .description("Route a fabric, count its links' loads, and simulate traffic on it.")
    .optionsGroup('Fabric:')
    .option('--topology <name|file>', 'fat-tree:M,N, switch, or ibnetdiscover output (default: fits --nodes)')
    .option('--routing <scheme>', `${ROUTINGS.join(', ')} (default: mlid)`, choice(ROUTINGS))
    .option('--tables <file>', "OpenSM's table dump for a topology file, in place of --routing")
    .option('--oversubscription <ratio>', "how many times slower the leaves' uplinks are", number(1), 1)
    .option('--link <name>', 'SDR to XDR', 'EDR')
    .option('--mtu <bytes>', 'payload of a packet', byteCount, 4096)
    .option('--queues <n>', 'queues to each peer, each on its own path', integer(1, 128), 1)
    .optionsGroup('Traffic:')
    .option('--nodes <n>', `hosts that take part (default: all, or ${DEFAULT_HOSTS})`, integer(2))
    .option('--pattern <name>', PATTERNS.join(', '), choice(PATTERNS), 'all-to-all')
    .option(
      '--load <shares>',
      `offered loads to simulate (default: 0.2,1 up to ${MOST_HOSTS_SIMULATED_UNASKED} hosts)`,
      list(number(0.001, 1)),
    )
    .option('--lanes <n>', 'virtual lanes', integer(1, 8), 1)
    .option('--seed <n>', 'decides every random choice', integer(0), 1)
    .optionsGroup('Output:')
    .option('--trace <from,to>', 'show the route between two hosts, by number or name', list(String))
    .option('--svg <file>', 'draw the topology with its loads')
    .option('--export <dir>', 'write fabric.net, guid2lid and lfts.txt for ibsim and OpenSM')
    .option('--json', 'print one JSON object')
    .addHelpText('after', '\nExample:\n  rayfabric fabric --topology fat-tree:8,3 --pattern hot-spot --svg tree.svg')
    .action(run);
}

async function run(flags: FabricFlags): Promise<void> {
  const isSizedByNodes = flags.topology === undefined || /^switch$/i.test(flags.topology);
  const subnet = buildSubnet({ ...flags, hosts: flags.nodes ?? (isSizedByNodes ? DEFAULT_HOSTS : 2) });
  if (flags.export !== undefined) {
    for (const [name, text] of Object.entries(exportSubnet(subnet))) await save(join(flags.export, name), text);
    tell(`Wrote fabric.net, guid2lid and lfts.txt to ${flags.export}. Start OpenSM with --lmc ${subnet.lmc}.`);
  }
  const { report, loads, routes } = analyse(subnet, flags);
  if (report.creditLoop) warn(`the tables in ${flags.tables} can deadlock on one virtual lane`);
  if (flags.svg !== undefined) {
    const title = `${report.topology}, ${report.routing} routing, ${report.pattern} traffic`;
    await save(flags.svg, drawSubnet(subnet, { loads, route: routes.flat(), title }));
    tell(`Wrote ${flags.svg}.`);
  }
  if (flags.json) printJson(report);
  else process.stdout.write(describeFabric(report));
}

async function save(path: string, text: string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  } catch (error) {
    throw new UsageError(`cannot write ${path} (${(error as NodeJS.ErrnoException).code})`);
  }
}
