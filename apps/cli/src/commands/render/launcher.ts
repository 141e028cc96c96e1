// The workers beyond this machine's own: those that join by hand, over ssh, or as the ranks of srun or mpirun.
import { hostname } from 'node:os';
import { type Farm, FarmError } from '@rayfabric/farm';
import {
  allocatedThreads,
  hostAndPort,
  type Invitation,
  interfaceAddress,
  isLoopback,
  type LeadingRank,
  parseHosts,
  type Rank,
  readHostFile,
  startRemoteWorkers,
} from '@rayfabric/farm/launch';
import type { RenderOptions } from '@rayfabric/library';
import type { TransportOptions } from '@rayfabric/transport';
import { address } from '../../flags/parsers.js';
import { tlsOf } from '../../flags/tls.js';
import { rdmaObstacle } from '../../rdma.js';
import { howToJoin } from '../../terminal/join-command.js';
import { tell, warn } from '../../terminal/output.js';
import { UsageError } from '../../usage-error.js';
import { DEFAULT_REMOTE_COMMAND, DEFAULT_SSH, type RenderFlags } from './flags.js';

export interface Launcher {
  /** What the farm needs in order to take them in. */
  options: Pick<RenderOptions, 'listen' | 'advertise' | 'transport' | 'nodes' | 'threads'>;
  /** Absent if any number may join. */
  expectedNodes?: number;
  expectedThreads?: number;
  /** `fail` ends the job, if no worker can be started. */
  start(farm: Farm, fail: (reason: Error) => void): Promise<void>;
  /** After the farm has closed. */
  stop?(): Promise<void>;
}

export interface LaunchRequest {
  flags: RenderFlags;
  transport: TransportOptions;
  nodes?: number;
  threads?: number;
}

/** From so many on, simulating their start and the scene's delivery takes seconds, with no progress to show. */
const MANY_SIMULATED_NODES = 512;

/** Without --listen, only this machine's nodes. */
export function manualLauncher(request: LaunchRequest): Launcher {
  const { flags, threads = allocatedThreads(), nodes = 1, transport } = request;
  if (!flags.listen && (flags.advertise || flags.interface)) {
    throw new UsageError('--advertise and --interface are for other machines; add --listen or --hosts');
  }
  if (nodes >= MANY_SIMULATED_NODES && !flags.listen && (transport.transport ?? 'sim') === 'sim') {
    tell(`Simulating every packet of the scene to ${nodes} nodes comes first, and may take minutes.`);
  }
  return {
    options: { threads, ...(flags.listen && network(request, true)) },
    start: async (farm) => printJoinCommand(farm, request),
  };
}

export async function sshLauncher(request: LaunchRequest): Promise<Launcher> {
  const { flags, threads = allocatedThreads(), nodes = flags.listen ? 0 : 1 } = request;
  if (flags.hosts !== undefined && flags.hostfile !== undefined)
    throw new UsageError('give --hosts or --hostfile, not both');
  const hosts = flags.hostfile === undefined ? parseHosts(flags.hosts ?? '') : await readHostFile(flags.hostfile);
  const options = { threads, nodes, ...network(request, hosts.every(isLoopback)) };
  const launcher: Launcher = {
    options,
    expectedNodes: flags.listen ? undefined : hosts.length,
    expectedThreads: hosts.reduce((sum, host) => sum + (host.threads ?? threads), 0),
    async start(farm, fail) {
      printJoinCommand(farm, request);
      let remaining = hosts.length;
      launcher.stop = startRemoteWorkers(hosts, invitationTo(farm, flags, options), {
        ssh: flags.ssh ?? DEFAULT_SSH,
        remoteCommand: flags.remoteCommand ?? DEFAULT_REMOTE_COMMAND,
        onFailure(host, reason) {
          warn(`${host.destination}: ${reason}`);
          if (--remaining === 0 && nodes === 0 && !flags.listen)
            fail(new FarmError('no-workers', 'every host has failed'));
        },
      }).close;
    },
  };
  return launcher;
}

export async function ranksLauncher(
  request: LaunchRequest,
  rank: Rank,
  leader: LeadingRank,
  signal: AbortSignal,
): Promise<Launcher> {
  const { flags, nodes = 1 } = request;
  if (flags.hosts ?? flags.hostfile)
    throw new UsageError(`${rank.launcher} has started the workers; leave out --hosts`);
  const { name, why } = await chooseTransport(request.transport, leader, signal);
  const threads = rankThreads(request.threads, rank);
  const transport = { ...request.transport, transport: name };
  const options = { threads, nodes, ...network({ ...request, transport }, rank.localSize === rank.size) };
  return {
    options,
    expectedNodes: flags.listen ? undefined : rank.size - 1,
    expectedThreads: threads * (rank.size - 1),
    async start(farm) {
      tell(`${rank.size} ranks from ${rank.launcher}, using ${name} ${why}.`);
      printJoinCommand(farm, { ...request, transport });
      await leader.invite(invitationTo(farm, flags, options));
    },
  };
}

/** `--threads` is a machine's total, whichever ranks share it. */
export function rankThreads(threads: number | undefined, rank: Rank): number {
  return threads === undefined ? allocatedThreads() : Math.max(1, Math.floor(threads / rank.localSize));
}

async function chooseTransport(
  options: TransportOptions,
  leader: LeadingRank,
  signal: AbortSignal,
): Promise<{ name: TransportOptions['transport']; why: string }> {
  const asked = options.transport;
  if (asked && asked !== 'verbs') return { name: asked, why: 'as asked' };
  const obstacle = await rdmaObstacle(options);
  if (!obstacle && (await leader.followersHaveRdma(signal)))
    return { name: 'verbs', why: 'since every rank has an RDMA device' };
  if (asked)
    throw new UsageError(`--transport verbs: ${obstacle ?? 'not every rank has an RDMA device; see rayfabric doctor'}`);
  return { name: 'tcp', why: 'since not every rank has an RDMA device' };
}

/** Listens on loopback unless there are other machines, and then on the chosen interface alone if there is one. */
function network({ flags, transport }: LaunchRequest, allLocal: boolean): Launcher['options'] {
  if (transport.transport === 'sim') {
    throw new UsageError(
      '--transport sim simulates its nodes in one process, so other workers cannot join; use tcp or verbs',
    );
  }
  const chosen = flags.interface === undefined ? undefined : interfaceAddress(flags.interface);
  const advertise = flags.advertise ?? chosen;
  const fallback = hostAndPort(chosen ?? (allLocal && !advertise ? '127.0.0.1' : '0.0.0.0'), 0);
  return {
    listen: flags.listen ? `${flags.listen.host}:${flags.listen.port}` : fallback,
    advertise,
    transport: { ...transport, transport: transport.transport ?? 'tcp' },
  };
}

function invitationTo({ join }: Farm, flags: RenderFlags, options: Launcher['options']): Invitation {
  const { address: joinAt, token } = join as NonNullable<Farm['join']>;
  const bound = address(options.listen as string).host.replace(/[[\]]/g, '');
  return {
    port: address(joinAt).port,
    token,
    transport: options.transport as TransportOptions,
    hostname: hostname(),
    advertise: options.advertise ?? (['0.0.0.0', '::'].includes(bound) ? undefined : bound),
    interface: flags.interface,
    tls: tlsOf(flags),
  };
}

function printJoinCommand({ join }: Farm, { flags, transport }: LaunchRequest): void {
  if (!flags.listen || !join) return;
  tell(`Workers join ${howToJoin(join, { verbs: transport.transport === 'verbs', tls: flags.tls })}`);
}
