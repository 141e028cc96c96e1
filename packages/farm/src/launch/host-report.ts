import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { listDevices, openDevice, type RdmaPort, type TransportOptions } from '@rayfabric/transport';
import { reasonOf } from '../errors.js';
import { protocolName } from '../protocol.js';

export interface UsablePort extends Pick<RdmaPort, 'port' | 'linkLayer' | 'gigabits' | 'subnet'> {
  device: string;
  /** It has shared receive queues. */
  sharesBuffers?: boolean;
}

/** What decides whether a machine can work with others. Plain JSON. */
export interface HostReport {
  host: string;
  /** The protocol and the kernel, which must be the same everywhere. */
  build: string;
  node: string;
  /** Absent if there is no limit. */
  memlockBytes?: number;
  /** The best first. */
  ports: UsablePort[];
  /** With no ports: why, and the remedy. */
  obstacle?: string;
}

export async function reportOnHost(transport: TransportOptions = {}): Promise<HostReport> {
  const host = { host: hostname(), build: protocolName(), node: process.versions.node, memlockBytes: memlockBytes() };
  const ports: UsablePort[] = [];
  let obstacle: string | undefined;
  for (const port of candidates(transport)) {
    try {
      const chosen = port && { device: port.device, port: port.port };
      const device = await openDevice({ ...transport, ...chosen, transport: 'verbs' });
      if (port) ports.push({ ...port, sharesBuffers: device.capabilities.sharedReceiveQueues !== false });
      device.close();
    } catch (error) {
      obstacle ??= reasonOf(error);
    }
  }
  return { ...host, ports, obstacle: ports.length > 0 ? undefined : obstacle };
}

export function describePort({ device, port, linkLayer, gigabits }: UsablePort): string {
  return `${device} port ${port} (${linkLayer === 'infiniband' ? 'InfiniBand' : 'RoCE'}, ${gigabits} Gb/s)`;
}

/** With none, one that stands for the default: trying to open that gives the reason. */
function candidates({ device: wanted, port: wantedPort }: TransportOptions): (UsablePort | undefined)[] {
  try {
    const ports = listDevices()
      .flatMap(({ name: device, ports }) => ports.map((port) => ({ device, ...port })))
      .filter(({ device, port, active }) => active && (wanted ?? device) === device && (wantedPort ?? port) === port)
      .map(({ device, port, linkLayer, gigabits, subnet }) => ({ device, port, linkLayer, gigabits, subnet }));
    const isInfiniBand = ({ linkLayer }: UsablePort): number => Number(linkLayer === 'infiniband');
    ports.sort((a, b) => isInfiniBand(b) - isInfiniBand(a) || b.gigabits - a.gigabits);
    return ports.length > 0 ? ports : [undefined];
  } catch {
    return [undefined];
  }
}

function memlockBytes(): number | undefined {
  if (process.platform !== 'linux') return undefined;
  const limit = /^Max locked memory\s+(\d+)/m.exec(readFileSync('/proc/self/limits', 'utf8'));
  return limit ? Number(limit[1]) : undefined;
}
