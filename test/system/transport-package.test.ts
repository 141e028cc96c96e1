import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, scratch, succeed } from '../support/command.js';

test('the packed transport installs alone in an empty project, and works there', async () => {
  const cwd = scratch();
  const installed = join(cwd, 'node_modules/@rayfabric/transport');
  await succeed('npm', ['pack', '-w', '@rayfabric/transport', '--pack-destination', cwd], { cwd: ROOT });
  const [tarball] = readdirSync(cwd);
  writeFileSync(join(cwd, 'package.json'), '{ "type": "module", "private": true }');
  await succeed('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', `./${tarball}`], { cwd });
  expect(readdirSync(join(cwd, 'node_modules/@rayfabric'))).toEqual(['transport']);
  expect(readdirSync(join(cwd, 'node_modules'))).not.toContain('three');

  const [, opening] = /```js\n(.*?)```/s.exec(readFileSync(join(installed, 'README.md'), 'utf8'));
  writeFileSync(join(cwd, 'hello.js'), opening);
  expect((await succeed(process.execPath, ['hello.js'], { cwd })).stdout).toBe('hello, world\n');
  cpSync(join(installed, 'examples/parameter-server.js'), join(cwd, 'train.js'));
  expect((await succeed(process.execPath, ['train.js'], { cwd })).stdout).toMatch(/largest error/);

  writeFileSync(join(cwd, 'typed.ts'), opening);
  const types = ['--types', 'node', '--typeRoots', join(ROOT, 'node_modules/@types')];
  const flags = ['--strict', '--noEmit', '--module', 'nodenext', '--target', 'es2023', ...types];
  await succeed(join(ROOT, 'node_modules/.bin/tsc'), [...flags, 'typed.ts'], { cwd });

  const { exports } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
  const imports = Object.keys(exports)
    .filter((path) => path !== './build-verbs')
    .map((path) => `import '${join('@rayfabric/transport', path)}';`);
  await succeed(process.execPath, ['--input-type=module', '-e', imports.join('\n')], { cwd });
});
