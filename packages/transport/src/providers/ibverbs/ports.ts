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
  /** The link's nominal rate. */
  gigabits: number;
  /** On InfiniBand, the subnet's prefix and its manager's LID. Ports that differ in it are on different fabrics. */
  subnet?: string;
  /** The partitions that the port belongs to. The top bit is set for full membership. */
  partitionKeys: number[];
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
  partitionKey?: number;
  serviceLevel?: number;
  trafficClass?: number;
  /** The port's own is used if that is smaller. */
  mtu?: number;
}

export interface ChosenPort extends RdmaPort {
  device: NativeDeviceInfo;
  maxMessageBytes: number;
  /** Absent on InfiniBand unless the port demands one, or one was asked for: within a subnet, LIDs are enough. */
  gid?: RdmaPort['gids'][number];
  partitionIndex: number;
  serviceLevel?: number;
  trafficClass: number;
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

/** By `ibv_port_attr`'s `active_width` and `active_speed`, each a single bit. */
const LANES: Record<number, number> = { 1: 1, 2: 4, 4: 8, 8: 12, 16: 2 };
const LANE_GIGABITS: Record<number, number> = {
  1: 2.5,
  2: 5,
  4: 10,
  8: 10,
  16: 14,
  32: 25,
  64: 50,
  128: 100,
  256: 200,
};
const PARTITION_BITS = 0x7fff;
const PREFIX_DIGITS = 16;

function describePort(native: NativePort): RdmaPort {
  const { port, active, ethernet, lid, lmc, mtu, width = 1, speed = 1, managerLid = 0, partitionKeys = [] } = native;
  const gids = native.gids.map(({ index, bytes, type }) => ({
    index,
    gid: bytes.toString('hex'),
    type: GID_TYPES[type],
  }));
  return {
    port,
    active,
    linkLayer: ethernet ? 'ethernet' : 'infiniband',
    lid,
    lmc,
    mtu,
    gigabits: (LANES[width] ?? 1) * (LANE_GIGABITS[speed] ?? LANE_GIGABITS[1]),
    ...(!ethernet && { subnet: `${gids[0]?.gid.slice(0, PREFIX_DIGITS)}/${managerLid}` }),
    partitionKeys: partitionKeys.filter((key) => key & PARTITION_BITS),
    gids,
  };
}

/** InfiniBand before Ethernet, since an adapter's Ethernet port is seldom the cluster's fabric, and then by rate. */
function byPreference(a: NativePort, b: NativePort): number {
  return Number(a.ethernet) - Number(b.ethernet) || describePort(b).gigabits - describePort(a).gigabits;
}

/** Why the device cannot carry reliable connections that we set up ourselves, if it cannot. */
function obstacleOf({ name, reliableConnections }: NativeDeviceInfo): string | undefined {
  if (reliableConnections !== false) return undefined;
  return `${name} has no reliable connections of InfiniBand's kind (EFA, usNIC and iWARP adapters have none)`;
}

export function choosePort(devices: readonly NativeDeviceInfo[], options: PortOptions): ChosenPort {
  if (devices.length === 0)
    throw new TransportError('no-device', `this machine has no RDMA device; ${NO_DEVICE_REMEDY}`);
  const all = devices.flatMap((device) => device.ports.map((port) => ({ device, port })));
  const matching = all
    .filter(
      ({ device, port }) =>
        port.active && (options.device ?? device.name) === device.name && (options.port ?? port.port) === port.port,
    )
    .sort((a, b) => byPreference(a.port, b.port));
  const found = matching.find(({ device }) => !obstacleOf(device));
  if (!found && matching.length > 0) {
    throw new TransportError('no-device', `${obstacleOf(matching[0].device)}; use the tcp transport`);
  }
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
    // The traffic class travels in the global header, which needs a GID.
    gid: chooseGid(port, options.gidIndex, found.port.needsGid || options.trafficClass !== undefined),
    partitionIndex: choosePartition(found.port, options.partitionKey),
    serviceLevel: options.serviceLevel,
    trafficClass: options.trafficClass ?? 0,
  };
}

/** Each host has the key at an index of its own. Full membership is preferred, as two limited members cannot talk. */
function choosePartition({ port, partitionKeys = [] }: NativePort, wanted: number | undefined): number {
  if (wanted === undefined) return 0;
  const limited = wanted & PARTITION_BITS;
  const index = [limited | (~PARTITION_BITS & 0xffff), limited]
    .map((key) => partitionKeys.indexOf(key))
    .find((at) => at >= 0);
  if (index !== undefined && limited !== 0) return index;
  const hex = (key: number): string => `0x${key.toString(16).padStart(4, '0')}`;
  const known = partitionKeys
    .filter((key) => key & PARTITION_BITS)
    .map(hex)
    .join(', ');
  const remedy = "the subnet manager's partitions.conf decides which ports are members";
  throw new TransportError('no-device', `port ${port} is not in partition ${hex(wanted)}, only in ${known}; ${remedy}`);
}

const IPV4_PREFIX = '00000000000000000000ffff';
const LINK_LOCAL_PREFIX = 'fe80';

function chooseGid(
  { port, gids, linkLayer }: RdmaPort,
  index: number | undefined,
  isNeeded = false,
): ChosenPort['gid'] {
  if (index === undefined && linkLayer === 'infiniband' && !isNeeded) return undefined;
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
