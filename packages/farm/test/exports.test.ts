import { expect, test } from 'vitest';

const EXPORTS = {
  '@rayfabric/farm':
    'ACTIVITIES DEFAULT_WAIT_MS FarmError checkLocalNodes checkTiling evenRects placeOnMachines replayFarm runFrames runWorker startFarm',
  '@rayfabric/farm/launch':
    'DEFAULT_REMOTE_COMMAND DEFAULT_SSH LeadingRank Survey allocatedThreads describePort findRank followRank gpuShareOf interfaceAddress memoryFor networkFor openPeers parseHosts planLaunch readHostFile reportOnHost runInvitedWorker threadsFor',
};

test.each(Object.entries(EXPORTS))('%s exports what it supports', async (entry, names) => {
  expect(Object.keys(await import(entry)).sort()).toEqual(names.split(' '));
});
