import { join } from 'node:path';
import { loadDenoiser } from '@rayfabric/film';
import { render } from 'rayfabric';
import { expect, test } from 'vitest';
import { CORNELL, scratch, succeed } from '../support/command.js';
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

test('denoising brings four samples much closer to the converged picture', async (context) => {
  const missing = await loadDenoiser().then(
    () => undefined,
    (error) => error.message,
  );
  requireThat(context, !missing, missing);
  const bytesOf = async (options) =>
    (await render(CORNELL, undefined, { width: 96, height: 96, ...options })).toBytes();
  const converged = await bytesOf({ spp: 256, seed: 1 });
  const errorOf = (bytes) => bytes.reduce((sum, code, i) => sum + Math.abs(code - converged[i]), 0);
  expect(errorOf(await bytesOf({ spp: 4, denoise: true }))).toBeLessThan(0.5 * errorOf(await bytesOf({ spp: 4 })));
});
