import { chmodSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { followRank, LeadingRank } from '@rayfabric/farm/launch';
import { describe, expect, test } from 'vitest';
import { scratch } from '../../../../test/support/command.js';

const rank = (index) => ({ launcher: 'srun', rank: index, size: 3, localSize: 1, job: '7.0' });

function meeting() {
  const warnings = [];
  return { command: [], folder: scratch(), warnings, onWarning: (message) => warnings.push(message) };
}

describe.skipIf(process.platform === 'win32')('ranks', () => {
  test("each answers rank 0's question", async () => {
    const options = meeting();
    const leader = await LeadingRank.open(rank(0), options);
    const followers = [1, 2].map((index) => followRank(rank(index), options));
    const report = { node: process.versions.node };
    expect(await leader.ask({ kind: 'report', transport: {} })).toMatchObject([report, report]);
    await Promise.all([leader.close(), ...followers]);
    expect(options.warnings).toEqual([]);
  });

  test('ranks that start after the job has ended leave at once, and so does the folder', async () => {
    const options = meeting();
    const closed = (await LeadingRank.open(rank(0), options)).close();
    for (const index of [1, 2]) await followRank(rank(index), options);
    await closed;
    expect([readdirSync(options.folder), options.warnings]).toEqual([[], []]);
  });

  test('the token is kept from other users, and a folder that they could read is refused', async () => {
    const options = meeting();
    const leader = await LeadingRank.open(rank(0), options);
    await leader.invite({ port: 1, token: 'secret', transport: {}, hostname: 'head' });
    const folder = join(options.folder, readdirSync(options.folder)[0]);
    expect([folder, join(folder, 'invitation')].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
    chmodSync(folder, 0o755);
    await expect(followRank(rank(1), options)).rejects.toMatchObject({ code: 'unsafe-rendezvous' });
  });
});
