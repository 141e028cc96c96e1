// Which device, port and GID to use.
import { constants } from 'node:os';
import { TransportError } from '../../errors.js';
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
    // libibverbs's own order varies, and the default device must not.
    return addon.listDevices().sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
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
