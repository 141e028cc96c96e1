import { inspect } from 'node:util';
import { PASSES, TILE_FORMATS, TONE_MAPPINGS } from '@rayfabric/film';
import { FILTERS } from '@rayfabric/tracer';
import { closest } from 'fastest-levenshtein';
import { OptionError } from './errors.js';
import { DEFAULTS, MAX_LOCAL_NODES, MAX_THREADS, type RenderOptions } from './options.js';

type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];

const isNumber = (value: unknown): value is number => Number.isFinite(value);
const isWhole = (value: unknown, min: number, max = Infinity): boolean =>
  isNumber(value) && Number.isInteger(value) && value >= min && value <= max;

const whole = (min: number, max = Infinity): Rule => [
  max === Infinity ? `a whole number, ${min} or more` : `a whole number from ${min} to ${max}`,
  (value) => isWhole(value, min, max),
];
const ofType = (type: string): Rule => [`a ${type}`, (value) => typeof value === type];
const oneOf = (...choices: unknown[]): Rule => [choices.join(' or '), (value) => choices.includes(value)];
const either = (a: Rule, b: Rule): Rule => [`${a[0]}, or ${b[0]}`, (value) => a[1](value) || b[1](value)];

const NUMBER: Rule = ['a number', isNumber];
const POSITIVE: Rule = ['a number above 0', (value) => isNumber(value) && value > 0];
const NOT_NEGATIVE: Rule = ['a number, 0 or more', (value) => isNumber(value) && value >= 0];
const TRIPLE: Rule = ['an array of three numbers', (value) => Array.isArray(value) && value.length === 3 && value.every(isNumber)];
const STRING = ofType('string');
const BOOLEAN = ofType('boolean');
const NAME_OR_INDEX = either(STRING, whole(0));

const RULES: Record<keyof RenderOptions, Rule> = {
  width: whole(1),
  height: whole(1),
  spp: whole(1),
  bounces: whole(0),
  seed: whole(0),
  filter: oneOf(...FILTERS),
  region: ['{x, y, width, height} in whole pixels', (value) => {
    const { x, y, width, height } = Object(value);
    return isWhole(x, 0) && isWhole(y, 0) && isWhole(width, 1) && isWhole(height, 1);
  }],
  clamp: POSITIVE,
  noise: POSITIVE,
  camera: NAME_OR_INDEX,
  lookFrom: TRIPLE,
  lookAt: TRIPLE,
  fov: ['an angle between 0 and 180', (value) => isNumber(value) && value > 0 && value < 180],
  projection: oneOf('perspective', 'orthographic'),
  aperture: NOT_NEGATIVE,
  focusDistance: POSITIVE,
  env: either(STRING, TRIPLE),
  envRotation: NUMBER,
  envStrength: NOT_NEGATIVE,
  cameraLight: NOT_NEGATIVE,
  floor: BOOLEAN,
  variant: NAME_OR_INDEX,
  animation: NAME_OR_INDEX,
  time: NOT_NEGATIVE,
  maxTextureSize: whole(1),
  exposure: either(NUMBER, oneOf('auto')),
  toneMapping: oneOf(...TONE_MAPPINGS),
  transparent: BOOLEAN,
  backdrop: either(STRING, TRIPLE),
  passes: [`an array of ${PASSES.join(', ')}`, (value) => Array.isArray(value) && value.every((pass) => PASSES.includes(pass))],
  denoise: BOOLEAN,
  bitDepth: oneOf(8, 16),
  quality: whole(1, 100),
  nodes: whole(0, MAX_LOCAL_NODES),
  threads: whole(1, MAX_THREADS),
  tile: whole(1),
  tilesInFlight: whole(1),
  tileFormat: oneOf(...TILE_FORMATS),
  progressive: BOOLEAN,
  transport: either(oneOf('sim', 'tcp', 'verbs'), ofType('object')),
  listen: STRING,
  advertise: STRING,
  token: STRING,
  waitSeconds: NOT_NEGATIVE,
  leaseSeconds: POSITIVE,
  output: STRING,
  signal: ['an AbortSignal', (value) => value instanceof AbortSignal],
  onProgress: ofType('function'),
  onWarning: ofType('function'),
};

/** Options with every default filled in. */
export type CheckedOptions = RenderOptions & Required<Pick<RenderOptions, keyof typeof DEFAULTS | 'onWarning'>>;

export function checkOptions(options: RenderOptions): CheckedOptions {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) checkOption(name, value);
  const onWarning = (message: string): void => process.emitWarning(message, 'RayfabricWarning');
  const checked: CheckedOptions = { ...DEFAULTS, onWarning, ...Object.fromEntries(given) };
  checkCombination(checked);
  return checked;
}

function checkOption(name: string, value: unknown): void {
  if (!Object.hasOwn(RULES, name)) {
    throw new OptionError(`there is no option "${name}"; the nearest is "${closest(name, Object.keys(RULES))}"`);
  }
  const [expected, accepts] = RULES[name as keyof RenderOptions];
  if (!accepts(value)) throw new OptionError(`${name} is ${inspect(value, { depth: 0 })}; expected ${expected}`);
}

/** The messages name flags, which the options mirror, since most who see them typed a command. */
function checkCombination(options: CheckedOptions): void {
  const { region, width, height } = options;
  if (region && (region.x + region.width > width || region.y + region.height > height)) {
    const typed = [region.x, region.y, region.width, region.height].join(',');
    throw new OptionError(`--region ${typed} (x,y,width,height) reaches outside the ${width}x${height} image`);
  }
  if (options.transparent && options.backdrop) throw new OptionError('choose either --transparent or --backdrop');
  if (options.tileFormat === 'rgba8' && (options.passes?.length || options.denoise || options.floor)) {
    throw new OptionError('--tile-format rgba8 has no room for --passes, --denoise or --floor; use f16 or f32');
  }
  if (options.nodes === 0 && !options.listen) throw new OptionError('--nodes 0 leaves nobody to render; add --listen');
}
