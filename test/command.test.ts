import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { CORNELL, ROOT, renderJson, scratch, startRayfabric } from './support/command.js';

const TINY = ['--size', '24x16', '--spp', '2', '--threads', '1'];

test('a render writes its picture, talks on stderr alone, and is plain when piped', async () => {
  const folder = scratch();
  const { status, stdout, stderr } = await startRayfabric(folder, ['render', CORNELL, ...TINY, '-o', 'Pièce #1.PNG'])
    .ended;
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
  expect(stderr).toMatch(/100%.*--look-from .*rendered in .*Wrote .*Pièce #1\.PNG/s);
  expect(stderr).not.toMatch(/simulated|node/i);
  expect(stderr.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
  expect(await sharp(join(folder, 'Pièce #1.PNG')).metadata()).toMatchObject({ format: 'png', width: 24, height: 16 });
});

test.each([
  [['missing.glb'], /missing\.glb/],
  [['broken.glb', '--transport', 'tcp', '--nodes', '2'], /broken\.glb/],
  [[CORNELL, '--env', 'missing.hdr'], /missing\.hdr/],
  [[CORNELL, '--sp', '4'], /Did you mean.*--spp/],
  [[CORNELL, '--transport', 'tpc'], /--transport.*Did you mean tcp/],
  [[CORNELL, '--link', 'EDX'], /EDX.*EDR/s],
  [[CORNELL, '--pool-bytes', '1k'], /--pool-bytes is 1024.*--eager-threshold/],
  [[CORNELL, '--size', '99999x99999'], /99999/],
  [[CORNELL, '-o', 'old.png/a.png'], /old\.png/],
  [[CORNELL, '--frames', '1-3'], /####/],
  [[CORNELL, '--listen', '0', '--transport', 'sim'], /--transport sim/],
])('%j ends with status 2, one message and nothing lost', async (args, message) => {
  const folder = scratch();
  writeFileSync(join(folder, 'old.png'), 'old');
  writeFileSync(join(folder, 'broken.glb'), 'glTF');
  const { status, stderr } = await startRayfabric(folder, ['render', '-o', 'old.png', ...TINY, ...args]).ended;
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(status).toBe(2);
  expect(readFileSync(join(folder, 'old.png'), 'utf8')).toBe('old');
});

test('a flag that the transport has no use for gets a warning', async () => {
  const flags = ['--transport', 'tcp', '--link', 'HDR', '--queues', '2'];
  const { warnings } = await renderJson(scratch(), [CORNELL, ...TINY, '-o', 'a.png', ...flags]);
  expect(warnings).toEqual(['--link has no effect on tcp']);
});

test('every command has a help with an example', async () => {
  const folder = scratch();
  const { stdout } = await startRayfabric(folder, ['--help']).ended;
  const names = [...stdout.matchAll(/^ {2}(\w+) \[options\]/gm)].map((match) => match[1]);
  expect(names).toContain('render');
  for (const name of names) {
    const help = await startRayfabric(folder, [name, '--help']).ended;
    expect(help).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(new RegExp(`Examples?:.*rayfabric ${name}`, 's')),
    });
  }
});

test('a rerun of a sequence skips the frames that are finished and unchanged, and only those', async () => {
  const folder = scratch();
  const rendered = async (...flags) => {
    const { frames } = await renderJson(folder, [
      CORNELL,
      ...TINY,
      '--turn-frames',
      '40',
      '-o',
      'out/f-###.png',
      ...flags,
    ]);
    return frames.filter(({ skipped }) => !skipped).map(({ frame }) => frame);
  };
  expect(await rendered('--frames', '3')).toEqual([1, 2, 3]);
  const pictures = readdirSync(join(folder, 'out')).filter((name) => name.endsWith('.png'));
  expect(pictures.sort()).toEqual(['f-001.png', 'f-002.png', 'f-003.png']);
  expect(new Set(pictures.map((name) => readFileSync(join(folder, 'out', name), 'hex'))).size).toBe(3);

  writeFileSync(join(folder, 'out/f-002.png'), 'damaged');
  expect(await rendered('--frames', '1-4', '--nodes', '2')).toEqual([2, 4]);
  expect(await rendered('--frames', '1-1', '--exposure', '1')).toEqual([1]);
  expect(await rendered('--frames', '2-2', '--env', '1,0,0')).toEqual([2]);
});

test('doctor passes the kernel, and gives the remedies for a missing denoiser and a missing OpenCL', async () => {
  const { status, stdout } = await startRayfabric(scratch(), ['doctor', '--json'], {
    RAYFABRIC_OIDN: 'absent.so',
    RAYFABRIC_OPENCL: 'absent.so',
  }).ended;
  expect(status).toBe(0);
  expect(JSON.parse(stdout).checks).toMatchObject([
    { check: 'kernel', ok: true },
    { check: 'rdma' },
    { check: 'memlock' },
    { check: 'denoiser', ok: false, detail: expect.stringContaining('conda install') },
    { check: 'gpu', ok: false, detail: expect.stringContaining('ocl-icd-libopencl1') },
  ]);
});

test("a sweep takes a site's link speed from its topology, and counts machines and not adapters", async () => {
  const topology = ['--topology', join(ROOT, 'test/cases/transport/ndr-site.net')];
  const profile = ['--profile', join(ROOT, 'test/released/stored/sweep/profile.json')];
  const sweep = (...flags) => startRayfabric(scratch(), ['sweep', ...profile, ...topology, '--json', ...flags]).ended;
  const [{ settings, hottestLinks }] = JSON.parse(
    (await sweep('--nodes', 1, '--machines', 'render-02,render-00')).stdout,
  ).results;
  expect(settings.link).toBe('NDR');
  expect(hottestLinks[0].name).toMatch(/render-0[02]/);
  expect(await sweep('--nodes', 5)).toMatchObject({ status: 2, stderr: expect.stringContaining('6 machines, not 5') });
});
