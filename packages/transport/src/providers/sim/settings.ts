import { inspect } from 'node:util';
import { TransportError } from '../../errors.js';
import { type LinkModel, MTUS } from '../../fabric/network/link-models.js';
import type { Subnet } from '../../fabric/subnet.js';
import type { AdapterModel } from './adapter/model.js';
import { interconnectOf } from './links.js';
import {
  CONNECTION_SCHEMES,
  type ConnectionScheme,
  READ_MODES,
  RECOVERY_MODES,
  type ReadMode,
  type RecoveryMode,
  type SimulatedFabricOptions,
} from './types.js';

const MAX_HOSTS_WITHOUT_TRAINS = 256;
const MAX_EXTENDED_HEADER_BYTES = 36;

/** A fabric's options, checked and with their defaults. */
export interface Settings {
  readonly seed: number;
  readonly loss: number;
  readonly tcp: boolean;
  readonly link: LinkModel;
  readonly adapter: AdapterModel;
  readonly mtu: number;
  /** The payload that moves as one: the MTU, or a train of packets. The protocols take this for a packet. */
  readonly unitBytes: number;
  readonly recovery: RecoveryMode;
  readonly read: ReadMode;
  readonly connections: ConnectionScheme;
  readonly payloads: 'bytes' | 'sizes';
}

/** The nearest that the model has to a byte stream: one ordered, selectively repaired flow each way. */
const TCP_PROTOCOL = { mtu: 4096, recovery: 'selective', read: 'r2w', connections: 'rc' } as const;

export function resolveSettings(options: SimulatedFabricOptions, subnet: Subnet): Settings {
  const { seed = 1, loss = 0, hosts = 2, trains = hosts > MAX_HOSTS_WITHOUT_TRAINS } = options;
  if (!Number.isInteger(seed)) throw badValue('seed', seed, 'a whole number');
  if (!(loss >= 0 && loss < 1)) throw badValue('loss', loss, 'a chance from 0 up to, but not including, 1');
  const { protocol, network: link, adapter } = interconnectOf(options.link ?? subnet.topology.link);
  const tcp = protocol === 'tcp';
  const chosen = {
    mtu: oneOf('mtu', options.mtu ?? 4096, MTUS),
    recovery: oneOf('recovery', options.recovery ?? 'selective', RECOVERY_MODES),
    read: oneOf('read', options.read ?? 'hybrid', READ_MODES),
    connections: oneOf('connections', options.connections ?? 'srq', CONNECTION_SCHEMES),
  };
  const { mtu, recovery, read, connections } = tcp ? TCP_PROTOCOL : chosen;
  const packetsGoAlike = loss === 0 && !subnet.adaptive && read !== 'ra';
  // A link stays full only if the buffer beyond it holds two trains.
  const trainPackets = Math.floor(link.bufferBytes / 2 / (mtu + link.headerBytes + MAX_EXTENDED_HEADER_BYTES));
  const unitBytes = trains && packetsGoAlike ? trainPackets * mtu : mtu;
  const payloads = oneOf('payloads', options.payloads ?? 'bytes', ['bytes', 'sizes'] as const);
  return { seed, loss, tcp, link, adapter, mtu, unitBytes, recovery, read, connections, payloads };
}

function oneOf<Choice>(name: string, value: Choice, choices: readonly Choice[]): Choice {
  if (!choices.includes(value)) throw badValue(name, value, `one of ${choices.join(', ')}`);
  return value;
}

export function badValue(name: string, value: unknown, expected: string): TransportError {
  return new TransportError('invalid-argument', `${name} is ${inspect(value)}; use ${expected}`);
}

export function checkIndex(name: string, value: number, count: number): void {
  if (!Number.isInteger(value) || value < 0 || value >= count) throw badValue(name, value, `0 to ${count - 1}`);
}
