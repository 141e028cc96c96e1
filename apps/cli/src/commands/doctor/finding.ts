import { describePort, type HostReport } from '@rayfabric/farm/launch';
import { MEMLOCK_REMEDY } from '@rayfabric/transport';
import { formatBytes } from '../../terminal/units.js';

export interface Finding {
  check: string;
  ok: boolean;
  /** What was found, or what is wrong and how to mend it. */
  detail: string;
  /** Its failure makes the command fail: without it, the machine cannot render, or cannot use the adapter that it has. */
  needed?: boolean;
}

/** With less, large transfers pin a piece at a time, and a 4K view's frames do not fit. */
const AMPLE_MEMLOCK_BYTES = 2 ** 30;

export function rdmaFindings({ ports, obstacle, memlockBytes }: HostReport): Finding[] {
  const limit = memlockBytes === undefined ? 'unlimited' : formatBytes(memlockBytes);
  const isAmple = memlockBytes === undefined || memlockBytes >= AMPLE_MEMLOCK_BYTES;
  const described = ports.map(
    (port) => describePort(port) + (port.sharesBuffers ? '' : ', with buffers for each peer as it cannot share them'),
  );
  return [
    { check: 'rdma', ok: !obstacle, detail: obstacle ?? described.join('; ') },
    {
      check: 'memlock',
      ok: isAmple,
      detail: isAmple
        ? limit
        : `${limit} slows --transport verbs, and is too little for a large view; ${MEMLOCK_REMEDY}`,
    },
  ];
}
