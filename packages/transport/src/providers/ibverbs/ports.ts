// Which device, port and GID to use, and how to address a peer from there.
import { constants } from 'node:os';
import { TransportError } from '../../errors.js';
import { checkInteger, invalidArgument } from '../../verbs/checks.js';
import type { QueuePairAddress } from '../../verbs/queues.js';
import { loadAddon, type NativeDeviceInfo, type NativePort } from './addon.js';
import { GID_TYPES } from './codes.js';

export interface RdmaPort {
  port: number;
  active: boolean;
  linkLayer: 'infiniband' | 'ethernet';
  lid: number;
  lmc: number;
  mtu: number;
  /** `gid` is 32 hexadecimal digits. */
  gids: { index: number; gid: string; type: (typeof GID_TYPES)[number] }[];
}

export interface RdmaDevice {
  name: string;
  ports: RdmaPort[];
}

export interface PortOptions {
  device?: string;
  port?: number;
  gidIndex?: number;
  /** The port's own is used if that is smaller. */
  mtu?: number;
}

export interface ChosenPort extends RdmaPort {
  device: NativeDeviceInfo;
  maxMessageBytes: number;
  /** Absent on InfiniBand unless one was asked for: within a subnet, LIDs are enough. */
  gid?: RdmaPort['gids'][number];
}

const NO_DEVICE_REMEDY =
  'load its driver and install ibverbs-providers, or make a Soft-RoCE device with ' +
  '`rdma link add rxe0 type rxe netdev eth0`, or use the tcp transport';

export function findDevices(): NativeDeviceInfo[] {
  const addon = loadAddon();
  try {
    return addon.listDevices();
  } catch (cause) {
    const { errno, message } = cause as NodeJS.ErrnoException;
    // A kernel with no RDMA at all.
    if (errno === constants.errno.ENOSYS) return [];
    throw new TransportError('no-device', `${message}; check that you may use /dev/infiniband`, { cause });
  }
}

/** This machine's RDMA devices. Throws `no-addon` if the addon has not been built. */
export function listDevices(): RdmaDevice[] {
  return findDevices().map(({ name, ports }) => ({ name, ports: ports.map(describePort) }));
}

function describePort({ port, active, ethernet, lid, lmc, mtu, gids }: NativePort): RdmaPort {
  const described = gids.map(({ index, bytes, type }) => ({
    index,
    gid: bytes.toString('hex'),
    type: GID_TYPES[type],
  }));
  return { port, active, linkLayer: ethernet ? 'ethernet' : 'infiniband', lid, lmc, mtu, gids: described };
}

export function choosePort(devices: readonly NativeDeviceInfo[], options: PortOptions): ChosenPort {
  if (devices.length === 0)
    throw new TransportError('no-device', `this machine has no RDMA device; ${NO_DEVICE_REMEDY}`);
  const all = devices.flatMap((device) => device.ports.map((port) => ({ device, port })));
  const found = all.find(
    ({ device, port }) =>
      port.active && (options.device ?? device.name) === device.name && (options.port ?? port.port) === port.port,
  );
  if (!found) {
    const wanted = `${options.port ? `port ${options.port}` : 'port'}${options.device ? ` on ${options.device}` : ''}`;
    const known = all.map(
      ({ device, port }) => `${device.name} port ${port.port} (${port.active ? 'active' : 'down'})`,
    );
    const remedy = 'a port that is down needs a cable and, on InfiniBand, a subnet manager';
    throw new TransportError(
      'no-device',
      `there is no active ${wanted}. This machine has ${known.join(', ')}; ${remedy}`,
    );
  }
  const port = describePort(found.port);
  const mtu = Math.min(port.mtu, options.mtu ?? port.mtu);
  return {
    ...port,
    mtu,
    device: found.device,
    maxMessageBytes: found.port.maxMessageBytes,
    gid: chooseGid(port, options.gidIndex),
  };
}

const IPV4_PREFIX = '00000000000000000000ffff';
const LINK_LOCAL_PREFIX = 'fe80';

function chooseGid({ port, gids, linkLayer }: RdmaPort, index: number | undefined): ChosenPort['gid'] {
  if (index === undefined && linkLayer === 'infiniband') return undefined;
  // The likeliest to be routed: RoCE v2 on an IPv4 address, and then on a global IPv6 one.
  const v2 = gids.filter(({ type }) => type === 'roce-v2');
  const best =
    v2.find(({ gid }) => gid.startsWith(IPV4_PREFIX)) ?? v2.find(({ gid }) => !gid.startsWith(LINK_LOCAL_PREFIX));
  const chosen = index === undefined ? (best ?? v2[0] ?? gids[0]) : gids.find((gid) => gid.index === index);
  if (chosen) return chosen;
  const remedy =
    gids.length > 0 ? `it has ${gids.map((gid) => gid.index).join(', ')}` : 'give its network interface an address';
  throw new TransportError(
    'no-device',
    `port ${port} has no GID${index === undefined ? '' : ` at index ${index}`}; ${remedy}`,
  );
}

export interface AddressVector {
  port: number;
  destinationLid: number;
  sourcePathBits: number;
  destinationGid?: Buffer;
  gidIndex?: number;
}

const LAST_UNICAST_LID = 0xbfff;
const LARGEST_LMC = 7;

/** A port owns 2^LMC LIDs, and each leads to it by another path. Both ends must use the same `pathIndex`. */
export function addressVector(local: ChosenPort, remote: QueuePairAddress, pathIndex: number): AddressVector {
  const vector = { port: local.port, destinationLid: 0, sourcePathBits: 0 };
  if (local.linkLayer === 'infiniband') {
    const paths = 2 ** checkInteger("the remote address's lmc", remote.lmc, 0, LARGEST_LMC);
    vector.destinationLid =
      checkInteger("the remote address's lid", remote.lid, 1, LAST_UNICAST_LID) + (pathIndex % paths);
    vector.sourcePathBits = pathIndex % 2 ** local.lmc;
  }
  if (!local.gid) return vector;
  if (!/^[\da-f]{32}$/i.test(remote.gid ?? ''))
    throw invalidArgument('the remote address has no GID; the peer must use verbs, with a GID too');
  return { ...vector, destinationGid: Buffer.from(remote.gid as string, 'hex'), gidIndex: local.gid.index };
}
