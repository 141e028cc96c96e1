import { openDevice } from '@rayfabric/transport';
import { CONFORMANCE_CHECKS } from '@rayfabric/transport/conformance';
import { describe, expect, test } from 'vitest';
import { failuresOnSim } from './on-sim.js';

describe('tcp', () => {
  for (const check of CONFORMANCE_CHECKS) {
    test(check.name, async () => {
      expect(await check.run(await openDevice(), await openDevice())).toEqual({});
    });
  }
});

const MODES = [
  {},
  { recovery: 'go-back-n' },
  { recovery: 'whole-message' },
  { read: 'ra' },
  { read: 'r2w' },
  { connections: 'rc' },
  { connections: 'xrc' },
  { connections: 'grouped' },
  { routing: 'mlid' },
  { routing: 'dmodk' },
  { routing: 'adaptive' },
  { routing: 'adaptive', recovery: 'go-back-n', read: 'ra' },
  { mtu: 1024 },
];

describe('sim', () => {
  const modes = [...MODES, ...MODES.map((mode) => ({ ...mode, loss: 0.01 })), { trains: true }, { link: '25GbE' }];
  for (const [index, mode] of modes.entries()) {
    test(JSON.stringify(mode), async () => {
      expect(await failuresOnSim({ ...mode, seed: 1000 * index })).toEqual({});
    });
  }
});
