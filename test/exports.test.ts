// Whatever is listed here is supported for good, so adding a name is a decision, and removing one is a major release.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { RAYFABRIC, ROOT, succeed } from './support/command.js';

const words = (text) => text.trim().split(/\s+/);

const SAMPLING = 'size spp bounces seed filter region clamp noise guiding';
const CAMERA = 'camera look-from look-at fov azimuth elevation margin projection aperture focus-distance';
const STAGING =
  'env env-rotation env-strength camera-light floor variant animation time max-texture-size up backfaces no-scene-lights light-strength sun-angle light-radius glass-shadows';
const PICTURE = `${SAMPLING} ${CAMERA} ${STAGING} transparent passes`;
const TILES = 'nodes threads tile tiles-in-flight tile-format';
const MESSAGING = 'queues buffers flow-control credit-window pool-bytes eager-threshold rnr-retries mtu';
const DEVICE = 'device port gid-index partition-key service-level traffic-class busy-poll';
const TRANSPORT = `transport ${MESSAGING} ${DEVICE}`;
const LAUNCH = 'hosts hostfile ssh remote-command interface advertise no-tls alone';
const FABRIC = 'link topology tables routing oversubscription';
const SIMULATOR = `${FABRIC} loss recovery read connections`;

const FLAGS = {
  render: `${PICTURE} ${TILES} memory gpu cache cache-size ${TRANSPORT} ${SIMULATOR} output json watch watch-at progressive
    exposure tone-mapping backdrop denoise bit-depth quality frames fps turntable turn-frames
    frame-offset shutter multilayer
    resume keep-checkpoint listen ${LAUNCH} lease wait`,
  view: `${PICTURE} ${TILES} memory gpu cache cache-size ${TRANSPORT} ${SIMULATOR} watch-at progressive
    exposure tone-mapping backdrop denoise bit-depth quality listen ${LAUNCH} lease wait`,
  worker: `${TRANSPORT} join threads memory gpu name stay wait interface advertise no-tls cache cache-size`,
  sweep: `${PICTURE} ${TILES} ${TRANSPORT} ${SIMULATOR} output json study profile profile-samples
    frames resident target-fps repeats listen workers advertise wait cache cache-size node-threads node-speed frames-in-flight
    coordinator-speed machines`,
  bench: `${TRANSPORT} ${SIMULATOR} bytes op layer seconds iterations output json listen join no-tls`,
  fabric: `${FABRIC} queues mtu nodes pattern load lanes seed trace svg export json`,
  info: 'variant max-texture-size memory cache cache-size json',
  doctor: `json ${LAUNCH} ${DEVICE.replace(' busy-poll', '')}`,
};

const RENDER_OPTIONS = `width height spp bounces seed filter region clamp noise guiding
  camera lookFrom lookAt fov azimuth elevation margin projection aperture focusDistance
  env envRotation envStrength cameraLight floor variant animation time maxTextureSize up backfaces sceneLights
  lightStrength sunAngle lightRadius glassShadows shutter fps multilayer gpu
  exposure toneMapping transparent backdrop passes denoise bitDepth quality
  nodes threads memory cache cacheSize tile tilesInFlight tileFormat progressive transport listen advertise token tls waitSeconds leaseSeconds
  hosts hostfile ssh remoteCommand interface alone
  output resume keepCheckpoint signal onProgress onWarning onNotice`;

async function listedInHelp(args, pattern) {
  const { stdout } = await succeed(process.execPath, [RAYFABRIC, ...args, '--help']);
  return [...stdout.matchAll(pattern)].map((match) => match[1]).filter((name) => name !== 'help');
}

test('the commands are those that it always had', async () => {
  expect((await listedInHelp([], /^ {2}(\w+) \[/gm)).sort()).toEqual(Object.keys(FLAGS).sort());
});

test.each(Object.keys(FLAGS))('%s has the flags that it always had', async (command) => {
  const flags = await listedInHelp([command], /^ {2}(?:-\w, )?--([\w-]+)/gm);
  expect(flags.sort()).toEqual(words(FLAGS[command]).sort());
});

test('the library exports its functions, their types and the scenes', async () => {
  expect(Object.keys(await import('rayfabric')).sort()).toEqual(['loadModel', 'loadTexture', 'openFarm', 'render']);

  const declarations = readFileSync(join(ROOT, 'packages/library/dist/three.d.ts'), 'utf8');
  const lists = declarations.matchAll(/(?<=export type \{)[^}]*|(?<=[{,] type )\w+/g);
  const types = [...lists].flatMap(([names]) => names.match(/\w+/g));
  expect(types.sort()).toEqual(
    words(`FramesOptions LoadOptions LoadedScene ModuleContext OpenOptions Progress RenderFarm RenderOptions
      RenderStatistics Rendering SceneFacts SceneInput View ViewFrame`),
  );

  const { exports } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(Object.keys(exports)).toEqual(['.', './scenes/*']);
});

test('render() has the options that it always had', () => {
  const declarations = readFileSync(join(ROOT, 'packages/library/dist/options.d.ts'), 'utf8');
  expect(declarations.match(/(?<=^ +)\w+(?=\?)/gm).sort()).toEqual(words(RENDER_OPTIONS).sort());
});
