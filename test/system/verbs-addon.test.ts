import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, scratch, start, succeed } from '../support/command.js';
import { requireAddon } from './softroce/require-addon.js';

const PROBE = `
import { listDevices } from '@rayfabric/transport';
try {
  console.log('devices:', listDevices().length);
} catch ({ code, message }) {
  console.log(code, message);
}`;

test('in an installed package, the message for no addon names the command that builds it', async (context) => {
  requireAddon(context);
  const cwd = scratch();
  await succeed('npm', ['pack', '-w', '@rayfabric/transport', '--pack-destination', cwd], { cwd: ROOT });
  const [tarball] = readdirSync(cwd);
  writeFileSync(join(cwd, 'package.json'), '{}');
  await succeed('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', `./${tarball}`], { cwd });
  const probe = async () => (await succeed(process.execPath, ['--input-type=module', '-e', PROBE], { cwd })).stdout;

  const [, program] = /^no-addon .*libibverbs-dev.*`npx (\S+)`/.exec(await probe());
  const build = (env, ...flags) => start('npx', ['--no', '--', program, ...flags], { cwd, env }).ended;
  const noCompiler = { CXX: 'false' };
  const remedy = expect.stringContaining('Debian: g++ libibverbs-dev');
  expect(await build(noCompiler)).toMatchObject({ status: 1, stderr: remedy });
  // The repository's build runs it like this, before the tools are installed and again after.
  expect(await build(noCompiler, '--if-possible')).toMatchObject({ status: 0, stderr: remedy });
  expect(await probe()).toMatch(/^no-addon/);
  expect(await build({})).toMatchObject({ status: 0, stderr: 'Built the verbs addon.\n' });
  expect(await probe()).toMatch(/^devices: \d+/);
});
