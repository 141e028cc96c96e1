import { TONE_MAPPINGS } from '@rayfabric/film';
import * as v from 'valibot';
import type { Request } from '../protocol.js';

export const MAX_REQUEST_BYTES = 4096;
const MAX_WINDOW_SIDE = 4096;
const MAX_SPP = 2 ** 20;
/** Squares of coordinates must fit a 32-bit float. */
const MAX_COORDINATE = 1e18;

const within = (min: number, max: number): v.GenericSchema<number> =>
  v.pipe(v.number(), v.minValue(min), v.maxValue(max));
const whole = (min: number, max = Number.MAX_SAFE_INTEGER): v.GenericSchema<number> =>
  v.pipe(within(min, max), v.integer());
const coordinate = within(-MAX_COORDINATE, MAX_COORDINATE);
const point = v.strictTuple([coordinate, coordinate, coordinate]);

const SETTINGS = v.strictObject({
  lookFrom: point,
  lookAt: point,
  camera: whole(-1),
  variant: whole(-1),
  fov: within(0.01, 179),
  aperture: within(0, MAX_COORDINATE),
  time: within(0, MAX_COORDINATE),
  exposure: v.union([within(-64, 64), v.literal('auto')]),
  toneMapping: v.picklist(TONE_MAPPINGS),
  envRotation: within(-360, 360),
  envStrength: within(0, 1e6),
  spp: whole(1, MAX_SPP),
  denoise: v.boolean(),
});

const REQUEST = v.pipe(
  v.string(),
  v.parseJson(),
  v.variant('kind', [
    v.strictObject({ kind: v.literal('ack'), of: v.picklist(['status', 'log', 'picture', 'owners', 'focus', 'file']) }),
    v.strictObject({ kind: v.literal('change'), input: whole(0), settings: v.partial(SETTINGS) }),
    v.strictObject({ kind: v.literal('reset'), input: whole(0) }),
    v.strictObject({ kind: v.literal('resize'), width: whole(1, MAX_WINDOW_SIDE), height: whole(1, MAX_WINDOW_SIDE) }),
    v.strictObject({ kind: v.literal('focus'), x: within(0, 1), y: within(0, 1) }),
    v.strictObject({ kind: v.literal('save'), format: v.picklist(['png', 'jpeg', 'exr']) }),
  ]),
);

/** Undefined for anything that our page would not send. */
export function parseRequest(text: string): Request | undefined {
  const result = v.safeParse(REQUEST, text);
  return result.success ? result.output : undefined;
}
