import { formatOf, PASSES, TILE_FORMATS, TONE_MAPPINGS } from '@rayfabric/film';
import type { SavedSettings } from '@rayfabric/scene';
import { FILTERS, GUIDING_MODES } from '@rayfabric/tracer';
import { closest } from 'fastest-levenshtein';
import * as v from 'valibot';
import { OptionError } from './errors.js';
import { DEFAULTS, MAX_LOCAL_NODES, MAX_THREADS, type RenderOptions } from './options.js';
import { isVideo } from './sequence/video.js';
import { emitWarning } from './warning.js';

const finite = v.pipe(v.number(), v.finite());
const positive = v.pipe(finite, v.gtValue(0));
const notNegative = v.pipe(finite, v.minValue(0));
const whole = (min: number, max = Infinity): v.GenericSchema =>
  v.pipe(finite, v.integer(), v.minValue(min), v.maxValue(max));
const triple = v.strictTuple([finite, finite, finite], 'expected an array of three numbers');
const color = v.union([v.string(), triple]);
const nameOrIndex = v.union([v.string(), whole(0)]);

const SCHEMAS: Record<keyof RenderOptions, v.GenericSchema> = {
  width: whole(1),
  height: whole(1),
  spp: whole(1),
  bounces: whole(0),
  seed: whole(0),
  filter: v.picklist(FILTERS),
  region: v.object({ x: whole(0), y: whole(0), width: whole(1), height: whole(1) }),
  clamp: positive,
  noise: positive,
  guiding: v.picklist(GUIDING_MODES),
  camera: nameOrIndex,
  lookFrom: triple,
  lookAt: triple,
  fov: v.pipe(positive, v.ltValue(180)),
  azimuth: finite,
  elevation: v.pipe(finite, v.minValue(-90), v.maxValue(90)),
  margin: v.pipe(notNegative, v.ltValue(1)),
  up: v.picklist(['y', 'z']),
  projection: v.picklist(['perspective', 'orthographic']),
  aperture: notNegative,
  focusDistance: positive,
  env: color,
  envRotation: finite,
  envStrength: notNegative,
  cameraLight: notNegative,
  sceneLights: v.boolean(),
  lightStrength: notNegative,
  sunAngle: v.pipe(notNegative, v.maxValue(180)),
  lightRadius: notNegative,
  glassShadows: v.picklist(['exact', 'straight']),
  shutter: notNegative,
  fps: positive,
  backfaces: v.picklist(['auto', 'open', 'solid']),
  floor: v.boolean(),
  variant: nameOrIndex,
  animation: nameOrIndex,
  time: notNegative,
  maxTextureSize: whole(1),
  exposure: v.union([finite, v.literal('auto')]),
  toneMapping: v.picklist(TONE_MAPPINGS),
  transparent: v.boolean(),
  backdrop: color,
  passes: v.array(v.picklist(PASSES)),
  denoise: v.boolean(),
  multilayer: v.boolean(),
  bitDepth: v.picklist([8, 16, 32]),
  quality: whole(1, 100),
  nodes: whole(0, MAX_LOCAL_NODES),
  threads: whole(0, MAX_THREADS),
  gpu: v.union([nameOrIndex, v.pipe(v.array(nameOrIndex), v.nonEmpty())]),
  memory: whole(1),
  cache: v.string(),
  cacheSize: whole(0),
  tile: whole(1),
  tilesInFlight: whole(1),
  tileFormat: v.picklist(TILE_FORMATS),
  progressive: v.boolean(),
  // The transport package checks its own settings.
  transport: v.union([v.picklist(['sim', 'tcp', 'verbs']), v.object({})]),
  listen: v.string(),
  advertise: v.string(),
  interface: v.string(),
  hosts: v.union([v.string(), v.array(v.string())]),
  hostfile: v.string(),
  ssh: v.string(),
  remoteCommand: v.string(),
  alone: v.boolean(),
  token: v.string(),
  tls: v.boolean(),
  waitSeconds: notNegative,
  leaseSeconds: positive,
  output: v.string(),
  resume: v.string(),
  keepCheckpoint: v.boolean(),
  signal: v.instance(AbortSignal),
  onProgress: v.function(),
  onWarning: v.function(),
  onNotice: v.function(),
};

/** Options with every default filled in. */
export type CheckedOptions = RenderOptions &
  Required<Pick<RenderOptions, keyof typeof DEFAULTS | 'onWarning' | 'onNotice'>>;

export function checkOptions(options: RenderOptions): CheckedOptions {
  return changeOptions({ ...DEFAULTS, onWarning: emitWarning, onNotice() {} }, definedIn(options));
}

/** A scene file's own render settings stand where the user has given none. */
export function withSavedSettings(given: RenderOptions, saved?: SavedSettings): CheckedOptions {
  if (!saved) return checkOptions(given);
  // A backdrop or a format with no alpha is a choice against the file's transparency.
  const isOpaque = given.backdrop !== undefined || (given.output !== undefined && !holdsAlpha(given.output));
  return checkOptions({ ...definedIn({ ...saved, transparent: saved.transparent && !isOpaque }), ...definedIn(given) });
}

const holdsAlpha = (output: string): boolean => !isVideo(output) && formatOf(output).holdsAlpha;

export function definedIn(options: RenderOptions): RenderOptions {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

/** A change to undefined goes back to the default. Arrays and regions are copied, so the caller may use them again. */
export function changeOptions(options: CheckedOptions, changes: RenderOptions): CheckedOptions {
  const changed: Record<string, unknown> = { ...options };
  for (const [name, value] of Object.entries(changes)) {
    checkOption(name, value);
    const isData = Array.isArray(value) || name === 'region';
    if (value !== undefined) changed[name] = isData ? structuredClone(value) : value;
    else if (!name.startsWith('on')) changed[name] = (DEFAULTS as Record<string, unknown>)[name];
  }
  checkCombination(changed as unknown as CheckedOptions);
  return changed as unknown as CheckedOptions;
}

function checkOption(name: string, value: unknown): void {
  if (!Object.hasOwn(SCHEMAS, name)) {
    throw new OptionError(`there is no option "${name}"; the nearest is "${closest(name, Object.keys(SCHEMAS))}"`);
  }
  const { issues } = v.safeParse(v.optional(SCHEMAS[name as keyof RenderOptions]), value);
  if (issues) throw new OptionError(`option "${name}": ${issues[0].message}`);
}

/** The messages name flags, which the options mirror, since most who see them typed a command. */
function checkCombination(options: CheckedOptions): void {
  const { region, width, height } = options;
  if (region && (region.x + region.width > width || region.y + region.height > height)) {
    const typed = [region.x, region.y, region.width, region.height].join(',');
    throw new OptionError(`--region ${typed} (x,y,width,height) reaches outside the ${width}x${height} image`);
  }
  if (options.threads === 0 && options.gpu === undefined) {
    throw new OptionError('--threads 0 leaves nothing to render on; add --gpu');
  }
  if (options.transparent && options.backdrop) throw new OptionError('choose either --transparent or --backdrop');
  if (
    options.tileFormat === 'rgba8' &&
    (options.passes?.length || options.multilayer || options.denoise || options.floor)
  ) {
    throw new OptionError('--tile-format rgba8 has no room for --passes, --denoise or --floor; use f16 or f32');
  }
  if (options.tileFormat === 'f16' && options.passes?.includes('cryptomatte')) {
    throw new OptionError("--tile-format f16 would spoil the cryptomatte pass's ids; use f32");
  }
  if (options.passes?.includes('shadow') && !options.floor) throw new OptionError('the shadow pass needs --floor');
  if ((options.resume !== undefined || options.keepCheckpoint) && options.output === undefined) {
    throw new OptionError('a checkpoint lies beside the picture, so resume and keepCheckpoint need the output option');
  }
}
