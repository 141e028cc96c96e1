// The same bits on every machine: small renders against stored hashes of their floats.
//
// A change that is meant to alter the noise stores new ones, with `vitest run test/same-bits.test.ts --update`. If it
// alters the converged picture too, it raises PICTURE_REVISION.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { render } from 'rayfabric';
import { expect, test } from 'vitest';
import { ROOT } from './support/command.js';

const STILL_LIFE = 'test/released/stored/still-life.glb';

const RENDERS = {
  'matte surfaces and an emitter': ['scenes/cornell.js', { spp: 40 }],
  'every part of the material model': ['scenes/materials.js', { spp: 11 }],
  'instances, a sky and a lens': ['scenes/showcase.js', { filter: 'gaussian' }],
  'a sun and a texture': ['scenes/arcade.js', { filter: 'box', seed: 7 }],
  'a clip': ['scenes/pendulums.js', { time: 3.25, filter: 'tent' }],
  'a glTF file with its passes': [STILL_LIFE, { time: 0.5, passes: ['albedo', 'normal', 'depth'] }],
  'the studio and the floor': [STILL_LIFE, { camera: 'auto', env: 'studio', floor: true, transparent: true }],
  'a guide': ['test/rooms/glazed.js', { guiding: 'on', bounces: 3 }],
  'adaptive sampling and clamping': [STILL_LIFE, { spp: 100, noise: 0.1, clamp: 2, projection: 'orthographic' }],
};

test('small renders have the stored bits', async () => {
  const lines = [];
  for (const [name, [scene, options]] of Object.entries(RENDERS)) {
    const image = await render(join(ROOT, scene), undefined, { width: 48, height: 32, spp: 8, ...options });
    const hash = createHash('sha256');
    for (const pass of [undefined, ...(options.passes ?? [])]) hash.update(image.toFloats(pass));
    lines.push(`${hash.digest('hex')}  ${name}\n`);
  }
  await expect(lines.join('')).toMatchFileSnapshot('same-bits.sha256');
});
