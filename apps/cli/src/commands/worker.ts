import { DEFAULT_WAIT_MS, runWorker, type WorkerEvent, type WorkerOptions } from '@rayfabric/farm';
import { allocatedThreads, findRank, gpuShareOf, interfaceAddress, runInvitedWorker } from '@rayfabric/farm/launch';
import { Command, Option } from 'commander';
import { CACHE_FLAGS } from '../flags/cache.js';
import { addFlags, choiceFlag, type FlagGroup, flag, keyOf } from '../flags/flag.js';
import { GPU_FLAG } from '../flags/gpu.js';
import { MEMORY_FLAG } from '../flags/memory.js';
import { type Address, address, integer, number } from '../flags/parsers.js';
import { NO_TLS_FLAG, tlsOf } from '../flags/tls.js';
import { DEVICE_FLAGS, TRANSPORT_FLAGS, transportOptionsOf } from '../flags/transport.js';
import { interruption } from '../terminal/interruption.js';
import { tell, warn } from '../terminal/output.js';
import { formatBytes } from '../terminal/units.js';
import { UsageError } from '../usage-error.js';

interface WorkerFlags {
  join?: Address;
  invited?: boolean;
  threads?: number;
  gpu?: string;
  memory?: number;
  name?: string;
  stay?: boolean;
  wait?: number;
  interface?: string;
  advertise?: string;
  cache?: string;
  cacheSize?: number;
  tls?: boolean;
}

const WORKER_FLAGS: FlagGroup = {
  title: 'Options',
  flags: [
    flag('--join <host:port>', "the coordinator's address; it need not be running yet", address),
    flag('--threads <n>', "this machine's total", integer(0, 1024), 'every core'),
    GPU_FLAG,
    MEMORY_FLAG,
    flag('--name <text>', 'shown by the coordinator', String, "the host's name"),
    flag('--stay', 'when a job ends, wait for the next'),
    flag('--wait <seconds>', 'how long to look for the coordinator', number(0), DEFAULT_WAIT_MS / 1000),
    flag('--interface <name>', 'the network on which other workers reach this one', String),
    flag('--advertise <host>', 'the address that they dial', String),
    NO_TLS_FLAG,
    ...CACHE_FLAGS,
  ],
};

/** A simulated fabric lives inside one process, so no worker can join it. */
const REAL_TRANSPORT_FLAGS: FlagGroup = {
  title: TRANSPORT_FLAGS.title,
  flags: [
    choiceFlag('--transport <name>', '', ['tcp', 'verbs'], 'tcp'),
    ...TRANSPORT_FLAGS.flags.filter((each) => keyOf(each) !== 'transport'),
  ],
};

export function workerCommand(): Command {
  const command = new Command('worker')
    .description('Render tiles for a `rayfabric render --listen`. The token is read from RAYFABRIC_TOKEN.')
    // How --hosts starts a worker: the address and token come on standard input.
    .addOption(new Option('--invited').hideHelp());
  return addFlags(command, WORKER_FLAGS, REAL_TRANSPORT_FLAGS, DEVICE_FLAGS)
    .addHelpText('after', '\nExample:\n  RAYFABRIC_TOKEN=secret rayfabric worker --join head:7000 --stay')
    .action(run);
}

async function run(flags: WorkerFlags): Promise<void> {
  if (flags.threads === 0 && flags.gpu === undefined && !flags.invited)
    throw new UsageError('--threads 0 leaves nothing to render on; add --gpu');
  const options: Partial<WorkerOptions> = {
    threads: flags.threads ?? allocatedThreads(),
    gpu: flags.gpu,
    gpuShare: gpuShareOf(findRank()),
    memory: flags.memory,
    name: flags.name,
    stay: flags.stay,
    waitMs: flags.wait === undefined ? undefined : flags.wait * 1000,
    cache: flags.cacheSize !== 0 && { directory: flags.cache, maxBytes: flags.cacheSize },
    tls: tlsOf(flags),
    signal: interruption(),
  };
  if (flags.invited) return runInvitedWorker(process.stdin, process.stdout, options);

  const token = process.env.RAYFABRIC_TOKEN;
  if (!flags.join) throw new UsageError('say where the coordinator is, with --join HOST:PORT');
  if (!token) throw new UsageError('set RAYFABRIC_TOKEN to the token that the coordinator printed or was given');
  const join = `${flags.join.host}:${flags.join.port}`;
  const advertise = flags.advertise ?? (flags.interface === undefined ? undefined : interfaceAddress(flags.interface));
  const transport = { transport: 'tcp' as const, ...transportOptionsOf(flags) };
  await runWorker({ ...options, join, token, advertise, transport, onEvent: (event) => report(event, join) });
}

function report(event: WorkerEvent, join: string): void {
  if (event.kind === 'searching') tell(`Waiting for the coordinator at ${join} (${event.reason}).`);
  else if (event.kind === 'joined') tell(`Joined ${join} as node ${event.id}.`);
  else if (event.kind === 'scene' && event.pagedBytes !== undefined)
    tell(`Scene ready: ${formatBytes(event.pagedBytes)} of it will be paged.`);
  else if (event.kind === 'scene')
    tell(`Scene ready: fetched ${event.fetchedBlobs} of ${event.blobs} blobs (${formatBytes(event.fetchedBytes)}).`);
  else if (event.kind === 'lost') tell(`Lost the coordinator: ${event.reason}.`);
  else if (event.kind === 'finished') tell(`The job is over; ${event.tiles} tiles were rendered here.`);
  else if (event.kind === 'notice') tell(event.message);
  else warn(event.message);
}
