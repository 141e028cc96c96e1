import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { render } from 'rayfabric';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { CORNELL, renderJson, scratch, startRayfabric, succeed } from '../support/command.js';
import { requireThat, requireTools } from '../support/tools.js';

test('OpenImageIO reads the floats that an EXR was given', async (context) => {
  requireTools(context, 'oiiotool');
  const output = join(scratch(), 'a.exr');
  const image = await render(CORNELL, undefined, { width: 21, height: 35, spp: 2, transparent: true, output });
  const { stdout } = await succeed('oiiotool', ['--dumpdata', output]);
  const read = [...stdout.matchAll(/Pixel \(.*?\): (\S+) (\S+) (\S+) (\S+)/g)].flatMap((match) =>
    match.slice(1).map(Number),
  );
  expect(stdout).toContain('4 channel, float openexr');
  expect(read).toEqual([...image.toFloats()].map((value) => expect.closeTo(value, 6)));
});

test.for([
  ['a room', [CORNELL]],
  ['the shadow of a black wedge', ['wedge.obj', '--floor', '--look-from', '3,4,5']],
] as const)('denoising brings four samples of %s much closer to the converged picture', async ([, scene], context) => {
  const folder = scratch();
  writeFileSync(join(folder, 'wedge.mtl'), 'newmtl black\nKd 0');
  writeFileSync(join(folder, 'wedge.obj'), 'mtllib wedge.mtl\nusemtl black\nv 0 0 0\nv 1 1 0\nv 0 1 1\nf 1 2 3');
  // Only these commands get the denoiser's folder, which has its own C++ runtime too.
  const env = process.env.OIDN_FOLDER ? { LD_LIBRARY_PATH: process.env.OIDN_FOLDER } : {};
  const { checks } = JSON.parse((await startRayfabric(folder, ['doctor', '--json'], env).ended).stdout);
  const denoiser = checks.find(({ check }) => check === 'denoiser');
  requireThat(context, denoiser.ok, denoiser.detail);

  const bytesOf = async (...flags) => {
    const { output } = await renderJson(folder, [...scene, '--size', '96', '-o', 'a.png', ...flags], env);
    return sharp(readFileSync(output)).raw().toBuffer();
  };
  const converged = await bytesOf('--spp', '256', '--seed', '1');
  const errorOf = (bytes) => bytes.reduce((sum, code, i) => sum + Math.abs(code - converged[i]), 0);
  const noisy = errorOf(await bytesOf('--spp', '4'));
  expect(errorOf(await bytesOf('--spp', '4', '--denoise'))).toBeLessThan(0.5 * noisy);
});
