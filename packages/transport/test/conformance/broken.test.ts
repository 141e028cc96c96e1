// The suite is worth something only if it can fail: each of these faults, put into a sound provider, must be caught.
import { CONFORMANCE_CHECKS } from '@rayfabric/transport/conformance';
import { expect, test } from 'vitest';
import { failuresOnSim } from './on-sim.js';

/** Replaces a method with `replacement(original, ...arguments)`. */
function intercept(object, method, replacement) {
  const original = object[method].bind(object);
  object[method] = (...args) => replacement(original, ...args);
  return object;
}

const inEach = (factory, alter) => (parent) => intercept(parent, factory, (make, options) => alter(make(options)));
const inDomains = (method, replacement) =>
  inEach('allocateProtectionDomain', (domain) => intercept(domain, method, replacement));
const inMade = (factory, method, replacement) =>
  inDomains(factory, (make, ...args) => intercept(make(...args), method, replacement));
const changeSends = (change) =>
  inMade('createQueuePair', 'postSend', (post, requests) =>
    post(requests.map((request) => ({ ...request, ...change(request) }))),
  );
const changeTransitions = (change) =>
  inMade('createQueuePair', 'modify', (modify, transition) => modify({ ...transition, ...change }));
const changeCompletions = (change) => (device) =>
  intercept(device, 'createCompletionQueue', (create, { depth, onCompletions }) =>
    create({ depth, onCompletions: onCompletions && ((batch) => onCompletions(change(batch))) }),
  );

// biome-ignore format: a table
const FAULTS = [
  ['memory', 'copies what is registered', inDomains('registerMemory', (register, memory, access) => register(structuredClone(memory), access))],
  ['states', 'ignores reset', inMade('createQueuePair', 'modify', (modify, to) => to.state !== 'reset' && modify(to))],
  ['send and receive', 'completes out of order', changeCompletions((batch) => batch.map(({ id, ...rest }) => ({ ...rest, id: id > 2 && id < 24 ? id ^ 1 : id })))],
  ['send and receive', 'drops an immediate of 0', changeSends(({ immediate }) => ({ immediate: immediate || undefined }))],
  ['rdma', 'writes one byte off', changeSends(({ remoteAddress }) => ({ remoteAddress: remoteAddress + 1 }))],
  ['atomics', 'compares only 32 bits', changeSends(({ compare }) => ({ compare: compare && BigInt.asUintN(32, compare) }))],
  ['scatter and gather', 'gathers backwards', changeSends(({ segments }) => ({ segments: segments.toReversed() }))],
  ['remote keys', 'lets any region be read', inDomains('registerMemory', (register, memory, access) => register(memory, { ...access, remoteRead: true }))],
  ['remote keys', 'never revokes a key', inMade('registerMemory', 'deregister', () => {})],
  ['local keys', 'lets any region be written', inDomains('registerMemory', (register, memory, access) => register(memory, { ...access, localWrite: true }))],
  ['work queues', 'signals everything', changeSends(() => ({ signaled: true }))],
  ['work queues', 'rounds depths up', inDomains('createQueuePair', (create, options) => create({ ...options, sendDepth: options.sendDepth | 7 }))],
  ['completion queues', 'raises no events', (device) => intercept(device, 'onEvent', () => () => {})],
  ['shared receives', 'raises the limit event early', inMade('createSharedReceiveQueue', 'armLimit', (arm, limit) => arm(limit + 1))],
  ['retries', 'ignores the RNR timer', changeTransitions({ minRnrTimer: 1 })],
  ['retries', 'takes 7 RNR retries for a limit', inMade('createQueuePair', 'modify', (modify, to) => modify({ ...to, rnrRetry: Math.min(6, to.rnrRetry ?? 7) }))],
  ['retries', 'ignores the retry count', changeTransitions({ retryCount: 0 })],
  ['flushing', 'loses flushed work', changeCompletions((batch) => batch.filter(({ status }) => status !== 'flushed'))],
  ['teardown', 'goes on after destroy', inMade('createQueuePair', 'destroy', () => {})],
].map(([concern, fault, alter]) => ({ concern, fault, alter }));

test.each(FAULTS)('$concern catches a provider that $fault', async ({ concern, alter }) => {
  const checks = CONFORMANCE_CHECKS.filter(({ name }) => name.startsWith(`${concern}:`));
  const messages = Object.values(await failuresOnSim({}, { checks, alter }));
  expect(messages).toContainEqual(expect.stringMatching(/^AssertionError/));
});

test('a capability that is not claimed is skipped, with the reason', async () => {
  const checks = CONFORMANCE_CHECKS.filter(({ name }) => name.startsWith('atomics:'));
  const alter = (device) => Object.assign(device, { capabilities: { ...device.capabilities, atomics: false } });
  const reasons = Object.values(await failuresOnSim({}, { checks, alter }));
  expect(reasons).toEqual(checks.slice(1).map(() => 'the provider lacks the capability atomics'));
});
