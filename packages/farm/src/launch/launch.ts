// The workers beyond this machine's own: those that join by hand, over ssh, or as the ranks of srun or mpirun.
import type { TransportOptions } from '@rayfabric/transport';
import type { Farm, FarmOptions } from '../api.js';
import { FarmError } from '../errors.js';
import { allocatedThreads, type Rank } from './allocation.js';
import { describePort } from './host-report.js';
import { parseHosts, readHostFile } from './hosts.js';
import { invitationTo, type Network, networkFor } from './network.js';
import type { Peers } from './peers.js';
import { LeadingRank, type RankOptions } from './ranks.js';
import { SshHosts, type SshOptions } from './ssh.js';
import { Survey } from './survey.js';

export interface PeerOptions extends SshOptions {
  hosts?: string | readonly string[];
  hostfile?: string;
}

/** Starts the hosts' sessions, or meets the other ranks if this is rank 0. Undefined if there are neither. */
export async function openPeers(
  options: PeerOptions,
  leader?: { rank: Rank } & Pick<RankOptions, 'command'>,
): Promise<Peers | undefined> {
  const { hosts, hostfile, onWarning } = options;
  if (leader) return LeadingRank.open(leader.rank, { command: leader.command, onWarning });
  if (hosts !== undefined && hostfile !== undefined)
    throw new FarmError('bad-option', 'give --hosts or --hostfile, not both');
  if (hostfile !== undefined) return new SshHosts(await readHostFile(hostfile), options);
  return hosts === undefined ? undefined : new SshHosts(parseHosts(String(hosts)), options);
}

/** `threads` is a machine's total, whichever ranks share it. */
export function threadsFor(threads: number | undefined, localSize = 1): number {
  return threads === undefined ? allocatedThreads() : Math.max(Math.min(1, threads), Math.floor(threads / localSize));
}

export interface LaunchOptions extends Partial<Network>, Pick<PeerOptions, 'hosts' | 'hostfile'> {
  transport: TransportOptions;
  nodes?: number;
  /** This process's own. */
  threads: number;
  memory?: number;
  gpu?: string;
  signal?: AbortSignal;
  onWarning(message: string): void;
  onNotice(message: string): void;
}

export interface Launch {
  readonly options: Pick<
    FarmOptions,
    'listen' | 'advertise' | 'transport' | 'nodes' | 'expectedNodes' | 'expectedThreads'
  >;
  /** `fail` is called if no worker can be had. */
  invite(farm: Pick<Farm, 'join'>, fail: (reason: FarmError) => void): Promise<void>;
}

/** Decides how a farm must be set up to take in its peers, and whoever joins by hand. */
export async function planLaunch(options: LaunchOptions, peers?: Peers): Promise<Launch> {
  const { listen, transport, threads } = options;
  if (!peers && !listen) {
    if (options.advertise || options.interface) {
      throw new FarmError('bad-option', '--advertise and --interface are for other machines; add --listen or --hosts');
    }
    // Simulated nodes, the default, have no GPUs.
    const chosen = options.gpu === undefined ? transport : { ...transport, transport: transport.transport ?? 'tcp' };
    return { options: { nodes: options.nodes, transport: chosen }, async invite() {} };
  }
  if (transport.transport === 'sim') {
    const problem = '--transport sim simulates its nodes in one process, so other workers cannot join';
    throw new FarmError('bad-option', `${problem}; use tcp or verbs`);
  }
  const network = networkFor(options, peers?.areLocal ?? true);
  const reach = { listen: network.listen, advertise: network.advertise };
  if (!peers) {
    if (options.gpu !== undefined && !options.nodes) {
      const problem = 'with --listen this machine starts no node, so --gpu has no effect';
      throw new FarmError('bad-option', `${problem}; add --nodes 1, or give --gpu to the workers`);
    }
    const chosen = { ...transport, transport: transport.transport ?? 'tcp' };
    return { options: { ...reach, nodes: options.nodes, transport: chosen }, async invite() {} };
  }
  if (peers.launcher !== 'ssh' && (options.hosts ?? options.hostfile)) {
    throw new FarmError('bad-option', `${peers.launcher} has started the workers; leave out --hosts`);
  }
  const { nodes = listen && peers.launcher === 'ssh' ? 0 : 1 } = options;
  const own = await chooseTransport(options, peers, network);
  const expected = {
    expectedNodes: listen ? undefined : peers.names.length,
    expectedThreads: peers.expectedThreads(threads),
  };
  return {
    options: { ...reach, ...expected, nodes, transport: own },
    invite(farm, fail) {
      const invitation = invitationTo(farm.join as NonNullable<Farm['join']>, network, {
        ...transport,
        transport: own.transport,
      });
      return peers.invite({ ...invitation, memory: options.memory, gpu: options.gpu }, () => {
        if (nodes === 0 && !listen) fail(new FarmError('no-workers', 'every host has failed'));
      });
    },
  };
}

/** Ranks use `verbs` if a round trip over it succeeds. Hosts are not waited for, so they use it only if it is asked for. */
async function chooseTransport(options: LaunchOptions, peers: Peers, network: Network): Promise<TransportOptions> {
  const { transport, signal, onNotice, onWarning } = options;
  const asked = transport.transport;
  const areRanks = peers.launcher !== 'ssh';
  const say = (choice: string): unknown =>
    areRanks && onNotice(`${peers.names.length + 1} ranks from ${peers.launcher}, using ${choice}.`);
  if (asked === 'tcp' || (!asked && !areRanks)) {
    say('tcp as asked');
    return { ...transport, transport: 'tcp' };
  }
  const { port, failure, answers } = await new Survey(peers, network, transport, signal).tryRdma();
  signal?.throwIfAborted();
  if (port) {
    say(`verbs on ${describePort(port)}, which every rank has reached`);
    return { ...transport, transport: 'verbs', device: port.device, port: port.port };
  }
  if (asked) throw new FarmError('bad-option', `--transport verbs: ${failure}`);
  // Adapters that are there and do not work are a fault. Having none is not.
  if (answers)
    onWarning(
      `RDMA does not work between the ranks, so they use tcp: ${failure}. Run rayfabric doctor the same way for more`,
    );
  say(answers ? 'tcp' : `tcp, since verbs cannot be used (${failure})`);
  return { ...transport, transport: 'tcp' };
}
