import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { checkNotInputs } from '@rayfabric/library';
import { buildSubnet, drawSubnet, exportSubnet, PATTERNS } from '@rayfabric/transport/fabric';
import { Command } from 'commander';
import { addFlags, choiceFlag, type FlagGroup, flag, pick } from '../flags/flag.js';
import { integer, list, number } from '../flags/parsers.js';
import { FABRIC_FLAGS, TRANSPORT_FLAGS } from '../flags/transport.js';
import { print, printJson, tell, warn } from '../terminal/output.js';
import { UsageError } from '../usage-error.js';
import { analyse, DEFAULT_LOADS, DEFAULT_PATTERN, type FabricFlags } from './fabric/analyse.js';
import { describeFabric } from './fabric/describe.js';

const DEFAULT_HOSTS = 32;

const SUBNET_FLAGS: FlagGroup = {
  title: 'Fabric',
  flags: [
    ...pick(FABRIC_FLAGS, 'topology', 'tables', 'routing', 'oversubscription'),
    flag('--link <name>', 'SDR to XDR', String, "a topology file's, or EDR"),
    ...pick(TRANSPORT_FLAGS, 'mtu', 'queues'),
  ],
};

const TRAFFIC_FLAGS: FlagGroup = {
  title: 'Traffic',
  flags: [
    flag('--nodes <n>', 'hosts that take part', integer(2), `all, or ${DEFAULT_HOSTS}`),
    choiceFlag('--pattern <name>', '', PATTERNS, DEFAULT_PATTERN),
    flag(
      '--load <share,...>',
      'offered loads to simulate',
      list(number(0.001, 1)),
      `${DEFAULT_LOADS} on a small fabric`,
    ),
    flag('--lanes <n>', 'virtual lanes', integer(1, 8), 1),
    flag('--seed <n>', 'decides every random choice', integer(0), 1),
  ],
};

const OUTPUT_FLAGS: FlagGroup = {
  title: 'Output',
  flags: [
    flag('--trace <from,to>', 'show the route between two hosts, by number or name', list(String)),
    flag('--svg <file>', 'draw the topology with its loads', String),
    flag('--export <dir>', 'write fabric.net, guid2lid and lfts.txt for ibsim and OpenSM', String),
    flag('--json', 'print one JSON object on stdout'),
  ],
};

export function fabricCommand(): Command {
  const command = new Command('fabric').description(
    "Route a fabric, count its links' loads, and simulate traffic on it.",
  );
  return addFlags(command, SUBNET_FLAGS, TRAFFIC_FLAGS, OUTPUT_FLAGS)
    .addHelpText('after', '\nExample:\n  rayfabric fabric --topology fat-tree:8,3 --pattern hot-spot --svg tree.svg')
    .action(run);
}

async function run(flags: FabricFlags): Promise<void> {
  const isSizedByNodes = flags.topology === undefined || /^switch$/i.test(flags.topology);
  const subnet = buildSubnet({ ...flags, hosts: flags.nodes ?? (isSizedByNodes ? DEFAULT_HOSTS : 2) });
  const exported = Object.entries(flags.export === undefined ? {} : exportSubnet(subnet)).map(([name, text]) => [
    join(flags.export as string, name),
    text,
  ]);
  const given = (...paths: (string | undefined)[]): string[] => paths.flatMap((path) => path ?? []);
  checkNotInputs([...exported.map(([path]) => path), ...given(flags.svg)], given(flags.topology, flags.tables));
  if (flags.export !== undefined) {
    for (const [path, text] of exported) await save(path, text);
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
  else print(describeFabric(report));
}

async function save(path: string, text: string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  } catch (error) {
    throw new UsageError(`cannot write ${path} (${(error as NodeJS.ErrnoException).code})`);
  }
}
