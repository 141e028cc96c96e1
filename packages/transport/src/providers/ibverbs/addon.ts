// The native addon's interface, and the advice that its failures deserve.
import { createRequire } from 'node:module';
import { constants } from 'node:os';
import { MEMLOCK_REMEDY, TransportError } from '../../errors.js';

export type Handle = number;

export interface NativePort {
  port: number;
  active: boolean;
  ethernet: boolean;
  lid: number;
  lmc: number;
  mtu: number;
  maxMessageBytes: number;
  /** `active_width` and `active_speed`. */
  width?: number;
  speed?: number;
  managerLid?: number;
  /** `IBV_QPF_GRH_REQUIRED`, as on a virtual function. */
  needsGid?: boolean;
  /** The whole table, with zeros in its empty places. */
  partitionKeys?: number[];
  gids: { index: number; bytes: Buffer; type: number }[];
}

export interface NativeDeviceInfo {
  name: string;
  ports: NativePort[];
  maxQueueDepth: number;
  maxCompletionQueueDepth: number;
  maxSegments: number;
  /** Reads and atomics that a queue pair may have outstanding. */
  maxReads: number;
  atomics: boolean;
  sharedReceiveQueues?: boolean;
  reliableConnections?: boolean;
  memoryWindows?: boolean;
}

export interface NativeDevice {
  allocateDomain(): Handle;
  registerMemory(
    domain: Handle,
    bytes: Uint8Array,
    access: number,
  ): { handle: Handle; address: number; lkey: number; rkey: number };
  allocateWindow(domain: Handle): Handle;
  /** Waits for the device, and gives the new key. A length of 0 leaves the window closed. */
  bindWindow(queuePair: Handle, window: Handle, region: Handle, offset: number, length: number): number;
  createCq(depth: number, notify: boolean): { handle: Handle; depth: number };
  createSrq(domain: Handle, depth: number, maxSegments: number): Handle;
  createQp(
    domain: Handle,
    options: {
      sendCq: Handle;
      receiveCq: Handle;
      srq?: Handle;
      sendDepth: number;
      receiveDepth: number;
      maxSegments: number;
    },
  ): { handle: Handle; number: number };
  /** native/transitions.h names the attributes that each state takes. */
  modifyQp(queuePair: Handle, state: number, attributes: object): void;
  hasFailed(queuePair: Handle): boolean;
  armSrq(srq: Handle, limit: number): void;
  postSend(queuePair: Handle, records: Float64Array, count: number): void;
  postReceive(queuePair: Handle, records: Float64Array, count: number): void;
  postSharedReceive(srq: Handle, records: Float64Array, count: number): void;
  poll(cq: Handle, records: Float64Array): number;
  destroy(handle: Handle): void;
  keepAlive(wanted: boolean): void;
  close(): void;
}

interface Addon {
  Device: new (
    name: string,
    onCompletions: (cq: Handle) => void,
    onEvent: (subject: number, type: number) => void,
  ) => NativeDevice;
  listDevices(): NativeDeviceInfo[];
  memlockBytes(): number;
}

export function loadAddon(): Addon {
  try {
    return createRequire(import.meta.url)('../../../native/build/verbs.node');
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const fault = code === 'MODULE_NOT_FOUND' ? 'is not built' : `does not load (${message})`;
    const remedy = 'on Linux, install a C++ compiler and libibverbs-dev, then run `npx rayfabric-build-verbs`';
    throw new TransportError('no-addon', `the verbs addon ${fault}; ${remedy}`, { cause });
  }
}

/** Regions and queues are both pinned. The kernel has no errno for the limit alone; a limit of 0 gives the second. */
const MEMLOCK_ERRNOS = [constants.errno.ENOMEM, constants.errno.EPERM];

/** Runs a call into the addon, and throws its failure as a TransportError. */
export function attempt<T>(call: () => T): T {
  try {
    return call();
  } catch (cause) {
    const { errno, message } = cause as NodeJS.ErrnoException;
    if (errno === undefined) throw cause;
    const limit = loadAddon().memlockBytes();
    if (limit < Infinity && MEMLOCK_ERRNOS.includes(errno) && /^ibv_(reg|create)/.test(message)) {
      const fault = `${message}, with locked memory limited to ${limit / 1024} KiB`;
      throw new TransportError('memlock-limit', `${fault}; ${MEMLOCK_REMEDY}`, { cause });
    }
    throw new TransportError('device-failure', message, { cause });
  }
}
