import { expect, test } from 'vitest';

const EXPORTS = {
  '@rayfabric/farm':
    'ACTIVITIES DEFAULT_WAIT_MS FarmError checkLocalNodes checkTiling evenRects replayFarm runWorker startFarm',
  '@rayfabric/farm/launch':
    'LeadingRank allocatedThreads findRank followRank hostAndPort interfaceAddress isLoopback parseHosts readHostFile runInvitedWorker startRemoteWorkers',
};

test.each(Object.entries(EXPORTS))('%s exports what it supports', async (entry, names) => {
  expect(Object.keys(await import(entry)).sort()).toEqual(names.split(' '));
});
