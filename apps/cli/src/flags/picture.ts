// The flags that decide a picture, named after the options of render().

import { PASSES, TILE_FORMATS, TONE_MAPPINGS } from '@rayfabric/film';
import type { RenderOptions } from '@rayfabric/library';
import { DEFAULTS, MAX_LOCAL_NODES, MAX_THREADS } from '@rayfabric/library';
import { FILTERS, GUIDING_MODES } from '@rayfabric/tracer';
import { CACHE_FLAGS } from './cache.js';
import { choiceFlag, type FlagGroup, flag, valuesOf } from './flag.js';
import { GPU_FLAG } from './gpu.js';
import { MEMORY_FLAG } from './memory.js';
import { choice, findChoice, imageSize, integer, list, number, positive, tuple } from './parsers.js';
import { transportOptionsOf } from './transport.js';

function region(text: string): RenderOptions['region'] {
  const [x, y, width, height] = tuple<number[]>('x,y,width,height', integer(0))(text);
  return { x, y, width, height };
}

const exposure = (text: string): RenderOptions['exposure'] =>
  findChoice(text, ['auto'] as const) ?? number(-64, 64)(text);
const bitDepth = (text: string): number => Number(choice(['8', '16', '32'])(text));
const point = tuple('x,y,z');

export const SAMPLING_FLAGS: FlagGroup = {
  title: 'Sampling',
  flags: [
    flag('--size <WxH>', 'in pixels, or 1080p, 4k, 8k', imageSize, `${DEFAULTS.width}x${DEFAULTS.height}`),
    flag('--spp <n>', 'samples a pixel', integer(1), DEFAULTS.spp),
    flag('--bounces <n>', 'indirect bounces; 0 is direct light only', integer(0), DEFAULTS.bounces),
    flag('--seed <n>', 'another seed gives other noise', integer(0, 2 ** 32 - 1), DEFAULTS.seed),
    choiceFlag('--filter <name>', '', FILTERS, DEFAULTS.filter),
    flag('--region <x,y,w,h>', 'render only these pixels', region),
    flag('--clamp <luminance>', 'cap indirect light, against fireflies', positive),
    flag('--noise <error>', 'stop sampling where it is this clean, e.g. 0.02', positive),
    choiceFlag('--guiding <when>', 'learn where light comes from', GUIDING_MODES, DEFAULTS.guiding),
  ],
};

export const CAMERA_FLAGS: FlagGroup = {
  title: 'Camera',
  flags: [
    flag('--camera <name|index>', "one of the scene's, or auto", String, 'the first'),
    flag('--look-from <x,y,z>', 'where the camera is', point),
    flag('--look-at <x,y,z>', 'what it faces', point, "the model's middle"),
    flag('--azimuth <degrees>', 'of the automatic camera: 0 is in front, 90 on the +x side', number()),
    flag('--elevation <degrees>', 'of the automatic camera, above the horizontal', number(-90, 90)),
    flag('--margin <share>', 'of the picture that the automatic camera leaves empty', number(0, 0.99), 0.12),
    choiceFlag('--up <axis>', "the scene's vertical", ['y', 'z'], 'y'),
    flag('--fov <degrees>', 'vertical field of view', number(0.01, 179)),
    choiceFlag('--projection <kind>', '', ['perspective', 'orthographic']),
    flag('--aperture <radius>', 'of the lens, for depth of field', number(0), 0),
    flag('--focus-distance <units>', 'what is sharp', positive, 'what it faces'),
  ],
};

export const SCENE_FLAGS: FlagGroup = {
  title: 'Scene and lighting',
  flags: [
    flag('--env <file|r,g,b>', 'an HDR or EXR map, a colour, or studio', String, 'studio, if the scene has no light'),
    flag('--env-rotation <degrees>', 'about the vertical', number(), 0),
    flag('--env-strength <factor>', 'scales its light', number(0), 1),
    flag('--camera-light [strength]', 'a light at the camera, for interiors', number(0)),
    flag('--no-scene-lights', "leave out the scene's own lights"),
    flag('--light-strength <factor>', 'scales them', number(0), 1),
    flag('--sun-angle <degrees>', "a directional light's diameter, for soft shadows", number(0, 180), 'its own'),
    flag('--light-radius <units>', "a point or spot light's", number(0), 'its own'),
    choiceFlag(
      '--glass-shadows <kind>',
      'straight lets light through curved glass, approximately',
      ['exact', 'straight'],
      'exact',
    ),
    choiceFlag(
      '--backfaces <kind>',
      'whether light passes single-sided faces from behind',
      ['auto', 'open', 'solid'],
      'auto',
    ),
    flag('--floor', 'a floor that shows only shadows'),
    flag('--variant <name|index>', 'a glTF material variant', String),
    flag('--animation <name|index>', 'a clip, all or none', String, 'the first'),
    flag('--time <seconds>', 'pose the animation at this time', number(0)),
    flag('--max-texture-size <n>', 'scale larger textures down', integer(1)),
  ],
};

export const DEVELOPING_FLAGS: FlagGroup = {
  title: 'Look',
  flags: [
    flag('--exposure <stops|auto>', 'not applied to EXR', exposure, DEFAULTS.exposure),
    choiceFlag('--tone-mapping <curve>', '', TONE_MAPPINGS, DEFAULTS.toneMapping),
    flag('--transparent', 'leave the environment out, as alpha'),
    flag('--backdrop <colour>', 'show white, #rrggbb or r,g,b in its place', String),
    flag('--passes <names>', `also write ${PASSES.join(', ')}`, list(choice(PASSES))),
    flag('--denoise', 'with Intel Open Image Denoise'),
    flag('--bit-depth <8|16|32>', '16 is for PNG, or half floats in EXR', bitDepth, '8; 32 for EXR'),
    flag('--quality <1-100>', 'of JPEG, WebP and AVIF', integer(1, 100), 90),
  ],
};

export const FARM_FLAGS: FlagGroup = {
  title: 'Farm',
  flags: [
    flag('--nodes <n>', 'to start on this machine', integer(0, MAX_LOCAL_NODES), '1; 0 with --listen'),
    flag('--threads <n>', "this machine's total", integer(0, MAX_THREADS), 'every core'),
    GPU_FLAG,
    MEMORY_FLAG,
    ...CACHE_FLAGS,
    flag('--tile <pixels>', "a tile's side", integer(1), 'automatic'),
    flag('--tiles-in-flight <n>', 'held by a node for each thread', integer(1), 'automatic'),
    choiceFlag('--tile-format <name>', 'on the wire', TILE_FORMATS, DEFAULTS.tileFormat),
    flag('--progressive', 'refine the whole frame in passes'),
  ],
};

type Typed = Omit<RenderOptions, 'cameraLight'> & {
  size?: { width: number; height: number };
  cameraLight?: number | true;
};

export function renderOptionsOf(values: object): RenderOptions {
  const groups = [SAMPLING_FLAGS, CAMERA_FLAGS, SCENE_FLAGS, DEVELOPING_FLAGS, FARM_FLAGS];
  const { size, cameraLight, sceneLights, ...same } = valuesOf<Typed>(values, ...groups);
  return {
    ...same,
    ...size,
    // Commander makes it true when the flag is absent.
    sceneLights: sceneLights === false ? false : undefined,
    cameraLight: cameraLight === true ? 1 : cameraLight,
    transport: transportOptionsOf(values),
  };
}
