import { inspect } from 'node:util';
import { checkKeys } from './check-keys.js';
import { TransportError } from './errors.js';
import { MTUS } from './fabric/network/link-models.js';
import { ROUTINGS } from './fabric/schemes.js';
import { CONTROL_BUFFERS } from './messaging/link/budget.js';
import { frameBytesFor } from './messaging/link/wire.js';
import type { MessagingOptions, TransportName, TransportOptions } from './options.js';
import { CONNECTION_SCHEMES, READ_MODES, RECOVERY_MODES } from './providers/sim/types.js';

/** Describes one option well enough to check it, and to make a flag of it. */
export type OptionSpec = {
  readonly description: string;
  /** The transports on which it has an effect. */
  readonly affects: readonly TransportName[];
  /** Absent where the provider chooses. */
  readonly default?: string | number | boolean;
} & (
  | { readonly type: 'choice'; readonly choices: readonly (string | number)[] }
  | { readonly type: 'integer' | 'bytes' | 'number'; readonly min: number; readonly max: number }
  | { readonly type: 'text' | 'boolean' }
);

const ALL = ['sim', 'tcp', 'verbs'] as const;
const SIM = ['sim'] as const;
const VERBS = ['verbs'] as const;
const MiB = 2 ** 20;

// biome-ignore format: a table reads best with two lines to a row
export const OPTION_SPECS = {
  transport: { description: 'a simulated fabric, TCP or libibverbs',
    affects: ALL, type: 'choice', choices: ALL, default: 'sim' },
  queues: { description: 'queue pairs per peer, used in turn',
    affects: ALL, type: 'integer', min: 1, max: 128, default: 1 },
  buffers: { description: 'one pool of receive buffers, or a window for each peer',
    affects: ALL, type: 'choice', choices: ['shared', 'per-peer'], default: 'shared' },
  flowControl: { description: 'whether a send waits until its receive is posted',
    affects: ALL, type: 'choice', choices: ['credits', 'none'], default: 'credits' },
  creditWindow: { description: 'most receive buffers that one peer may occupy',
    affects: ALL, type: 'integer', min: 1, max: 4096, default: 32 },
  poolBytes: { description: 'hard limit on the shared pool of receive buffers',
    affects: ALL, type: 'bytes', min: 1, max: 2 ** 36, default: 128 * MiB },
  eagerThreshold: { description: 'largest body that is copied and batched, not written by RDMA',
    affects: ALL, type: 'bytes', min: 0, max: MiB, default: 8192 },
  rnrRetries: { description: 'retries after a receiver-not-ready NAK; 7 is no limit',
    affects: ALL, type: 'integer', min: 0, max: 7, default: 7 },
  heartbeatTimeoutMs: { description: 'silence after which a peer is taken for dead; 0 is never',
    affects: ALL, type: 'integer', min: 0, max: 2 ** 31 - 1, default: 30_000 },
  maxAllocationBytes: { description: 'largest body that bytes(), text() and json() allocate for',
    affects: ALL, type: 'bytes', min: 0, max: 2 ** 32 - 1, default: 256 * MiB },
  registrationCacheBytes: { description: 'memory that stays registered for arrays that are used again',
    affects: ALL, type: 'bytes', min: 0, max: 2 ** 40 },
  maxPinnedBytes: { description: 'limit on pinned memory, which transfers keep to by moving a part at a time',
    affects: ALL, type: 'bytes', min: 256 * 1024, max: 2 ** 48 },
  mtu: { description: 'largest packet payload, in bytes',
    affects: ['sim', 'verbs'], type: 'choice', choices: MTUS, default: 4096 },
  link: { description: 'SDR to XDR, 10GbE to 400GbE with or without -RoCE, or a calibration file from bench',
    affects: SIM, type: 'text' },
  topology: { description: 'fat-tree:M,N, switch, or a file of ibnetdiscover output',
    affects: SIM, type: 'text' },
  routing: { description: 'how paths are chosen',
    affects: SIM, type: 'choice', choices: ROUTINGS },
  tables: { description: "OpenSM's dump of forwarding tables, for a topology file",
    affects: SIM, type: 'text' },
  loss: { description: 'chance that a packet is lost, end to end',
    affects: SIM, type: 'number', min: 0, max: 0.99 },
  recovery: { description: 'what is sent again after a loss',
    affects: SIM, type: 'choice', choices: RECOVERY_MODES },
  read: { description: 'how RDMA Read is carried out',
    affects: SIM, type: 'choice', choices: READ_MODES },
  connections: { description: "which connections carry the queue pairs' traffic",
    affects: SIM, type: 'choice', choices: CONNECTION_SCHEMES },
  oversubscription: { description: 'how many times slower the links between switches are',
    affects: SIM, type: 'number', min: 1, max: 1024 },
  seed: { description: "decides the simulated fabric's random choices",
    affects: SIM, type: 'integer', min: 0, max: 2 ** 32 - 1 },
  device: { description: 'RDMA device, such as mlx5_0',
    affects: VERBS, type: 'text' },
  port: { description: "the RDMA device's port",
    affects: VERBS, type: 'integer', min: 1, max: 255 },
  gidIndex: { description: "the entry in the port's GID table",
    affects: VERBS, type: 'integer', min: 0, max: 255 },
  partitionKey: { description: 'the InfiniBand partition to use, such as 0x8001',
    affects: VERBS, type: 'integer', min: 1, max: 0xffff },
  serviceLevel: { description: 'picks the virtual lane, or on RoCE the priority',
    affects: VERBS, type: 'integer', min: 0, max: 15 },
  trafficClass: { description: "the global header's traffic class: on RoCE v2, the DSCP times 4",
    affects: VERBS, type: 'integer', min: 0, max: 255 },
  busyPoll: { description: 'never sleep while connected: lower latency for the price of a core',
    affects: ['tcp', 'verbs'], type: 'boolean' },
} as const satisfies Record<keyof TransportOptions, OptionSpec>;

export type ResolvedOptions = TransportOptions &
  Required<MessagingOptions & Pick<TransportOptions, 'transport' | 'mtu'>>;

const SPECS = new Map<string, OptionSpec>(Object.entries(OPTION_SPECS));

/** Fills in the defaults. Throws `invalid-option` for an unknown key, a bad value, or too small a pool for `peers`. */
export function resolveOptions(options: TransportOptions = {}, peers = 1): ResolvedOptions {
  const values: Record<string, unknown> = {};
  for (const [key, spec] of SPECS) if (spec.default !== undefined) values[key] = spec.default;
  checkKeys(options, [...SPECS.keys()]);
  for (const [key, value] of Object.entries(options)) {
    if (value === undefined) continue;
    checkOption(key, value);
    values[key] = value;
  }
  const resolved = values as unknown as ResolvedOptions;
  if (resolved.connections === 'rc') {
    if (options.buffers === 'shared') {
      throw new TransportError('invalid-option', 'rc connections cannot share buffers; use srq, or per-peer buffers');
    }
    resolved.buffers = 'per-peer';
  }
  const neededBytes = peers * (1 + CONTROL_BUFFERS) * frameBytesFor(resolved.eagerThreshold);
  if (resolved.buffers === 'shared' && resolved.poolBytes < neededBytes) {
    const who = peers === 1 ? 'each peer needs' : `${peers} peers need`;
    throw new TransportError(
      'invalid-option',
      `poolBytes is ${resolved.poolBytes}, but ${who} ${neededBytes}; raise it or lower eagerThreshold`,
    );
  }
  return resolved;
}

function checkOption(key: string, value: unknown): void {
  const spec = SPECS.get(key) as OptionSpec;
  // The simulator checks a calibration itself, as it does one from a file.
  const expected = key === 'link' && typeof value === 'object' && value ? undefined : unmetExpectation(spec, value);
  if (expected) throw new TransportError('invalid-option', `${key} is ${inspect(value)}; use ${expected}`);
}

function unmetExpectation(spec: OptionSpec, value: unknown): string | undefined {
  switch (spec.type) {
    case 'choice':
      return spec.choices.includes(value as string) ? undefined : `one of ${spec.choices.join(', ')}`;
    case 'text':
      return typeof value === 'string' && value !== '' ? undefined : 'a name';
    case 'boolean':
      return typeof value === 'boolean' ? undefined : 'true or false';
    default: {
      const whole = spec.type !== 'number';
      const inRange = typeof value === 'number' && value >= spec.min && value <= spec.max;
      if (inRange && (!whole || Number.isInteger(value))) return undefined;
      return `a ${whole ? 'whole ' : ''}number from ${spec.min} to ${spec.max}`;
    }
  }
}
