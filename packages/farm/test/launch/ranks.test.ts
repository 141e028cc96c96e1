import { chmodSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { followRank, LeadingRank } from '@rayfabric/farm/launch';
import { describe, expect, test } from 'vitest';
import { scratch } from '../../../../test/support/command.js';

const rank = (index) => ({ launcher: 'srun', rank: index, size: 3, localSize: 1, job: '7.0' });

describe.skipIf(process.platform === 'win32')('ranks', () => {
  test.each([
    [true, true],
    [false, false],
  ])('verbs is chosen only if the last rank has a device too: %s', async (hasRdma, chosen) => {
    const folder = scratch();
    const leader = await LeadingRank.open(rank(0), [], folder);
    const followers = [
      followRank(rank(1), [], { folder, hasRdma: true }),
      followRank(rank(2), [], { folder, hasRdma }),
    ];
    expect(await leader.followersHaveRdma()).toBe(chosen);
    await Promise.all([leader.close(), ...followers]);
  });

  test('ranks that start after the job has ended leave at once, and so does the folder', async () => {
    const folder = scratch();
    const closed = (await LeadingRank.open(rank(0), [], folder)).close();
    for (const index of [1, 2]) await followRank(rank(index), [], { folder, hasRdma: false });
    expect(await closed).toBe(0);
    expect(readdirSync(folder)).toEqual([]);
  });

  test('the token is kept from other users, and a folder that they could read is refused', async () => {
    const folder = scratch();
    await (await LeadingRank.open(rank(0), [], folder)).invite({
      port: 1,
      token: 'secret',
      transport: {},
      hostname: 'head',
    });
    const meeting = join(folder, readdirSync(folder)[0]);
    expect([meeting, join(meeting, 'invitation')].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
    chmodSync(meeting, 0o755);
    await expect(followRank(rank(1), [], { folder, hasRdma: false })).rejects.toMatchObject({
      code: 'unsafe-rendezvous',
    });
  });
});
