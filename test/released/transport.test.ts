import { expect, test } from 'vitest';
import { scratch } from '../support/command.js';
import { PARTS } from './transport-program.js';

test.each(Object.keys(PARTS))('a program that uses all of the released transport still runs: %s', async (part) => {
  await expect(PARTS[part](scratch())).resolves.toBeUndefined();
});
