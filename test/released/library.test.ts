import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scratch } from '../support/command.js';
import { run } from './library-program.js';

test('a program that uses all of the released library still runs', async () => {
  const folder = scratch();
  vi.stubEnv('RAYFABRIC_CACHE', join(folder, 'cache'));
  await expect(run(folder)).resolves.toBeUndefined();
});
