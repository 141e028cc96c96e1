// The fixtures are what version 1 wrote. Never write them again: later releases must still honour them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { planSweep, readProfile, runSweep } from '@rayfabric/sweep';
import { expect, test } from 'vitest';
import { scratch } from './support.js';

const FIXTURES = fileURLToPath(new URL('fixtures', import.meta.url));
const read = (folder, name) => readFileSync(join(folder, name), 'utf8');

/** The same fields, with numbers free to change as the farm and the model improve. */
const shapeOf = (json) =>
  JSON.parse(json, (key, value) => (typeof value === 'number' && key !== 'version' ? 0 : value));

test('a version 1 profile replays, to results that have every field and column of version 1', async () => {
  const [folder, profile] = [scratch(), await readProfile(join(FIXTURES, 'profile-v1.json'))];
  const plan = planSweep({ nodes: [1, 2] }, { frames: 2, resident: true });
  const { results } = await runSweep(plan, { folder, profile, threads: 1 });

  const { work, frame, rendered, costs } = profile;
  const scale = (frame.width * frame.height * frame.spp) / (rendered.width * rendered.height * rendered.spp);
  const seconds = (work.reduce((sum, count) => sum + count) * scale) / costs.workPerSecond;
  expect(results[0].frameSeconds / seconds).toBeCloseTo(1, 1);

  const withOneLink = (row) => ({ ...row, hottestLinks: row.hottestLinks.slice(0, 1) });
  expect(shapeOf(read(folder, 'results.json')).map(withOneLink)).toMatchObject(
    shapeOf(read(FIXTURES, 'results-v1.json')).map(withOneLink),
  );
  const columnsOf = (csv) => csv.split('\n')[0].split(',');
  expect(columnsOf(read(folder, 'results.csv'))).toEqual(
    expect.arrayContaining(columnsOf(read(FIXTURES, 'results-v1.csv'))),
  );
});
