// The enumerations of <infiniband/verbs.h>, which are part of its stable binary interface.
import type { AsyncEvent } from '../../verbs/device.js';
import type { Access } from '../../verbs/memory.js';
import type { QueuePairState } from '../../verbs/queues.js';
import type { CompletionStatus, SendOpcode } from '../../verbs/work.js';

export function accessFlags({ localWrite, remoteWrite, remoteRead, remoteAtomic }: Access): number {
  return (localWrite ? 1 : 0) | (remoteWrite ? 2 : 0) | (remoteRead ? 4 : 0) | (remoteAtomic ? 8 : 0);
}

export const STATES: Record<QueuePairState, number> = {
  reset: 0,
  init: 1,
  'ready-to-receive': 2,
  'ready-to-send': 3,
  error: 6,
};

/** For a Send or Write, the next code is the same with an immediate. */
export const OPCODES: Record<SendOpcode, number> = { write: 0, send: 2, read: 4, 'compare-swap': 5, 'fetch-add': 6 };

export const RECEIVED_WRITE_OPCODE = 129;

export const STATUSES: Partial<Record<number, CompletionStatus>> = {
  0: 'success',
  1: 'local-length-error',
  2: 'local-operation-error',
  4: 'local-protection-error',
  5: 'flushed',
  8: 'local-protection-error',
  9: 'remote-invalid-request',
  10: 'remote-access-error',
  11: 'remote-operation-error',
  12: 'retry-exceeded',
  13: 'rnr-retry-exceeded',
};

export const EVENTS: Partial<Record<number, AsyncEvent['type']>> = {
  0: 'cq-overflow',
  1: 'qp-fatal',
  2: 'qp-request-error',
  3: 'qp-access-error',
  8: 'device-fatal',
  9: 'port-active',
  10: 'port-error',
  15: 'srq-limit-reached',
  16: 'last-wqe-reached',
};

export const GID_TYPES = ['infiniband', 'roce-v1', 'roce-v2'] as const;

/** Their codes count from 1. */
export const MTUS = [256, 512, 1024, 2048, 4096];

export const WINDOW_BIND_ACCESS = 16;
