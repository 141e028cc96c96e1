// Booting is slow, so everything that needs an RDMA device runs in one guest, in this order.
import assert from 'node:assert/strict';
import { CONFORMANCE_CHECKS } from '@rayfabric/transport/conformance';
import { REGISTRATION_SCENARIOS } from '../../../packages/transport/test/messaging/registration-scenarios.js';
import { cluster } from './cluster.js';
import { command } from './command.js';
import { devices } from './devices.js';
import { lifetimes } from './lifetimes.js';
import { messaging } from './messaging.js';
import { paging } from './paging.js';
import { openVerbs } from './support.js';

const POLLING_CHECKS = CONFORMANCE_CHECKS.filter(({ name }) =>
  /^(completion queues|flushing):|its own listener/.test(name),
);

function conformance(label, checks, options) {
  const passes = async (check) =>
    assert.deepEqual(await check.run(await openVerbs(options), await openVerbs(options)), {});
  return Object.fromEntries(checks.map((check) => [`${label}: ${check.name}`, () => passes(check)]));
}

/** @type {Record<string, () => Promise<unknown>>} */
export const SCENARIOS = {
  ...conformance('conformance', CONFORMANCE_CHECKS),
  ...conformance('busy polling', POLLING_CHECKS, { busyPoll: true }),
  ...messaging,
  ...Object.fromEntries(Object.entries(REGISTRATION_SCENARIOS).map(([name, run]) => [name, () => run('verbs')])),
  ...lifetimes,
  ...command,
  ...cluster,
  ...paging,
  // Last, since these add and remove devices.
  ...devices,
};
