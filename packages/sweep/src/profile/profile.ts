import { readFile } from 'node:fs/promises';
import * as v from 'valibot';
import { SweepError } from '../errors.js';

export const PROFILE_VERSION = 1;

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(1));
const amount = v.pipe(v.number(), v.finite(), v.minValue(0));
const FrameShape = v.object({ width: count, height: count, spp: count });
const PerFormat = v.object({ f32: amount, f16: amount, rgba8: amount });

const Costs = v.object({
  /** Counted work that one thread does in a second. */
  workPerSecond: v.pipe(amount, v.gtValue(0)),
  /** The coordinator's time for each message that it sends or receives. */
  secondsPerMessage: amount,
  /** The coordinator's time to decode a byte of a tile and add it to the frame, and a node's to encode it. */
  decodeSecondsPerByte: PerFormat,
  encodeSecondsPerByte: PerFormat,
  // A profile that lacks these is charged `secondsPerMessage` for the first, and nothing for the next two.
  /** Either end's time for a message of a display frame. */
  secondsPerDisplayMessage: v.optional(amount),
  /** A node's main thread's time to hand a tile or a share to its render threads, and take it back. */
  secondsPerHandOver: v.optional(amount),
  /** A render thread's time to tone-map a pixel of a display frame. */
  developSecondsPerPixel: v.optional(amount),
  /** How far apart the two quickest measurements of any one cost were, as a ratio. */
  spread: v.optional(amount),
});

const ProfileFile = v.pipe(
  v.object({
    format: v.literal('rayfabric-profile'),
    version: v.literal(PROFILE_VERSION),
    /** The scene's name, and a hash of everything that decided `work`. */
    scene: v.string(),
    source: v.string(),
    /** The processor on which `costs` were measured. */
    processor: v.string(),
    /** The frame that was asked for, and the one rendered to stand for it. */
    frame: FrameShape,
    rendered: FrameShape,
    channels: count,
    blobBytes: v.pipe(v.array(count), v.nonEmpty()),
    costs: Costs,
    /** The counted work of each rendered pixel, top row first. */
    work: v.array(amount),
  }),
  v.forward(
    v.check(({ work, rendered }) => work.length === rendered.width * rendered.height, 'Expected one count a pixel'),
    ['work'],
  ),
);

export type FrameShape = v.InferOutput<typeof FrameShape>;
export type Costs = v.InferOutput<typeof Costs>;

/** What a replay needs to know of a frame and of this machine. Plain JSON. */
export type Profile = v.InferOutput<typeof ProfileFile>;

export async function readProfile(path: string): Promise<Profile> {
  const refuse = (problem: string): SweepError =>
    new SweepError('bad-profile', `${path} is not a usable profile: ${problem}. Sweep the scene to record a new one.`);
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(await readFile(path)));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw refuse(code ?? `it is not JSON, or is cut short (${message})`);
  }
  const parsed = v.safeParse(ProfileFile, json, { abortEarly: true });
  if (parsed.success) return parsed.output;
  throw refuse(`${v.getDotPath(parsed.issues[0]) ?? 'the whole'}: ${parsed.issues[0].message}`);
}

/** The same profile, standing for a frame of another size or number of samples. */
export function retarget(profile: Profile, changes: Partial<FrameShape>): Profile {
  const { width = profile.frame.width, height = profile.frame.height, spp = profile.frame.spp } = changes;
  const stretch = width / height / (profile.frame.width / profile.frame.height);
  if (Math.abs(stretch - 1) > 0.02) {
    throw new SweepError(
      'bad-profile',
      `the profile is of a ${profile.frame.width}x${profile.frame.height} frame, and ${width}x${height} would show ` +
        'another view; keep its proportions, or sweep the scene again',
    );
  }
  return { ...profile, frame: { width, height, spp } };
}
