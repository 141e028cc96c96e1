import type { Device } from '../verbs/device.js';
import { atomics } from './checks/atomics.js';
import { completionQueues } from './checks/completion-queues.js';
import { connections } from './checks/connections.js';
import { flushing } from './checks/flushing.js';
import { localKeys } from './checks/local-keys.js';
import { memory } from './checks/memory.js';
import { rdma } from './checks/rdma.js';
import { remoteKeys } from './checks/remote-keys.js';
import { retries } from './checks/retries.js';
import { scatterGather } from './checks/scatter-gather.js';
import { sendReceive } from './checks/send-receive.js';
import { sharedReceives } from './checks/shared-receives.js';
import { states } from './checks/states.js';
import { teardown } from './checks/teardown.js';
import { workQueues } from './checks/work-queues.js';
import { type CheckGroup, Rig, Unsupported } from './rig.js';

/** One rule of the verbs API. Give each to any test framework as a test. */
export interface ConformanceCheck {
  /** The concern and the rule, such as `states: reset drops work silently`. */
  readonly name: string;
  /**
   * Takes two new devices that can reach each other, and closes them. Rejects if they break the rule.
   * Gives `skipped`, with the reason, if the rule is about a capability that they do not claim.
   */
  run(first: Device, second: Device): Promise<{ skipped?: string }>;
}

const CHECK_GROUPS: Record<string, CheckGroup> = {
  connections,
  memory,
  states,
  'send and receive': sendReceive,
  rdma,
  atomics,
  'scatter and gather': scatterGather,
  'remote keys': remoteKeys,
  'local keys': localKeys,
  'work queues': workQueues,
  'completion queues': completionQueues,
  'shared receives': sharedReceives,
  retries,
  flushing,
  teardown,
};

export const CONFORMANCE_CHECKS: readonly ConformanceCheck[] = Object.entries(CHECK_GROUPS).flatMap(
  ([concern, rules]) =>
    Object.entries(rules).map(([rule, check]) => ({
      name: `${concern}: ${rule}`,
      async run(first: Device, second: Device) {
        try {
          await check(new Rig(first, second));
          return {};
        } catch (error) {
          if (error instanceof Unsupported) return { skipped: error.message };
          throw error;
        } finally {
          first.close();
          second.close();
        }
      },
    })),
);
