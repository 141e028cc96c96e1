import { DEFAULT_REMOTE_COMMAND, DEFAULT_SSH } from '@rayfabric/farm/launch';
import { DEFAULTS, type RenderOptions } from '@rayfabric/library';
import { type FlagGroup, flag, valuesOf } from './flag.js';
import { type Address, address, number, positive } from './parsers.js';
import { NO_TLS_FLAG, tlsOf } from './tls.js';

export interface ClusterFlags
  extends Pick<RenderOptions, 'advertise' | 'interface' | 'hostfile' | 'ssh' | 'remoteCommand' | 'alone' | 'tls'> {
  listen?: Address;
  hosts?: string;
  wait?: number;
  lease?: number;
}

export const CLUSTER_FLAGS: FlagGroup = {
  title: 'Other machines',
  flags: [
    flag('--listen <host:port>', 'let `rayfabric worker` join here', address),
    flag('--hosts <a,b:threads>', 'start workers through ssh', String),
    flag('--hostfile <file>', 'the same, one host a line', String),
    flag('--ssh <command>', 'how to reach a host', String, DEFAULT_SSH),
    flag('--remote-command <command>', 'how a host starts rayfabric', String, DEFAULT_REMOTE_COMMAND),
    flag('--interface <name>', 'the network to use, such as ib0', String),
    flag('--advertise <host>', 'the address that workers dial', String),
    flag('--lease <seconds>', "silence after which a worker's tiles go to others", positive, DEFAULTS.leaseSeconds),
    flag('--wait <seconds>', 'how long to wait with no workers', number(0), DEFAULTS.waitSeconds),
    NO_TLS_FLAG,
    flag('--alone', 'under srun or mpirun, ignore the other ranks'),
  ],
};

export function clusterOptionsOf(values: ClusterFlags): RenderOptions {
  const { listen, wait, lease, ...same } = valuesOf<ClusterFlags>(values, CLUSTER_FLAGS);
  return {
    ...same,
    listen: listen && `${listen.host}:${listen.port}`,
    tls: tlsOf(values),
    waitSeconds: wait,
    leaseSeconds: lease,
  };
}
