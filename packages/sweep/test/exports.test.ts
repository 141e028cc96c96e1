import * as sweep from '@rayfabric/sweep';
import { expect, test } from 'vitest';

const EXPORTS =
  'DEFAULT_REPEATS PROFILE_SAMPLES SCENE_STUDIES STUDIES cheapestIn filesOfSweep obtainProfile planSweep prepareFolder publicRows readProfile resultsTable retarget runStudy runSweep';

test('the package exports what it supports', () => {
  expect(Object.keys(sweep).sort()).toEqual(EXPORTS.split(' '));
});
