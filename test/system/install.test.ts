// What a user gets from a tarball and from a git URL. The transport package has a test of its own.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { CORNELL, ROOT, renderJson, scratch, succeed } from '../support/command.js';
import { findPocl } from '../support/gpu.js';
import { requireThat, requireTools } from '../support/tools.js';

const tool = (name) => join(ROOT, 'node_modules/.bin', name);
const FRAME = ['--size', '32x24', '--spp', '4', '-o', 'a.exr'];
/** Older than ours, so that npm cannot share one copy between the caller and rayfabric. */
const OWN_THREE = 'three@0.180';

const PROGRAM = `
import { render, type Rendering } from 'rayfabric';
import { Color, Mesh, MeshBasicMaterial, PerspectiveCamera, PlaneGeometry, REVISION, Scene } from 'three';

const scene = new Scene().add(new Mesh(new PlaneGeometry(9, 9), new MeshBasicMaterial({ color: new Color(0.25, 0.5, 1) })));
const camera = new PerspectiveCamera();
camera.position.z = 1;
const image: Rendering = await render(scene, camera, { width: 1, height: 1, spp: 1 });
// @ts-expect-error: the options are typed
const misspelled = () => render(scene, camera, { samples: 1 });
console.log(REVISION, image.toFloats().join(' '));
`;

async function tarball() {
  const folder = scratch();
  const { stdout } = await succeed('npm', ['pack', '--ignore-scripts', '--silent', '--pack-destination', folder], {
    cwd: ROOT,
  });
  return join(folder, stdout.trim().split('\n').at(-1));
}

test.for([
  ['the tarball', tarball],
  ['a git URL', async () => `git+${pathToFileURL(ROOT)}`],
])('%s gives the command and a typed library', async ([, source], context) => {
  requireTools(context, 'git');
  const cwd = scratch();
  // No compiler: whatever tries to use one fails.
  const env = { CC: 'false', CXX: 'false', RAYFABRIC_CACHE: scratch(), TURBO_CACHE_DIR: join(ROOT, '.turbo/cache') };
  const run = (program, ...args) => succeed(program, args, { cwd, env });
  writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
  await run('npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', await source(), OWN_THREE);

  const command = join(cwd, 'node_modules/.bin/rayfabric');
  const scene = 'node_modules/rayfabric/scenes/cornell.js';
  const { stderr } = await run(command, 'render', scene, ...FRAME, '--transport', 'tcp', '--nodes', '2', '--watch');
  expect(stderr).toContain('Watch at http');
  const here = scratch();
  await renderJson(here, [CORNELL, ...FRAME]);
  expect(readFileSync(join(cwd, 'a.exr')).equals(readFileSync(join(here, 'a.exr')))).toBe(true);
  expect((await run(command, '--help')).stdout).toMatch(/render.*worker.*sweep/s);

  writeFileSync(join(cwd, 'program.ts'), PROGRAM);
  await run(tool('tsc'), '--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2023', 'program.ts');
  expect((await run(process.execPath, 'program.js')).stdout).toBe('180 0.25 0.5 1 1\n');

  const pocl = await findPocl();
  requireThat(context, Boolean(pocl), 'not installed: PoCL');
  await run(command, 'render', scene, ...FRAME, '-o', 'gpu.exr', '--gpu', pocl?.index, '--threads', '0');
  expect(readFileSync(join(cwd, 'gpu.exr')).equals(readFileSync(join(here, 'a.exr')))).toBe(true);
});

test.for(['.', 'packages/transport'])('publint finds nothing wrong with %s', async (folder) => {
  const { stdout } = await succeed(tool('publint'), ['--strict', '--pack', 'npm', join(ROOT, folder)], {
    env: { npm_config_ignore_scripts: 'true' },
  });
  expect(stdout).not.toMatch(/Errors:|Warnings:/);
});
