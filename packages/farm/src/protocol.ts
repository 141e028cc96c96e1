// The farm protocol. Each message is a JSON header; a scene's manifest and a tile's sums follow as the body.
import { TILE_FORMATS, TONE_MAPPINGS } from '@rayfabric/film';
import { AOVS, FILTERS, kernelIdentity, type RenderSettings } from '@rayfabric/tracer';
import * as v from 'valibot';
import { CAMERA_TEXT, decodeCamera, encodeCamera } from './camera-text.js';
import { FarmError } from './errors.js';

const FARM_PROTOCOL_VERSION = 4;
const KERNEL_DIGITS = 16;

/** Both ends must also agree on the kernel, or their tiles would differ. The transport's handshake compares this. */
export function protocolName(): string {
  return `rayfabric-farm/${FARM_PROTOCOL_VERSION} kernel/${kernelIdentity().slice(0, KERNEL_DIGITS)}`;
}

/** Follows the transport's advice to run the same release at both ends. */
export const DIFFERENT_BUILDS = 'since builds with different kernels would not give the same pixels';

export const MAX_THREADS = 4096;
export const MAX_TILE_SIDE = 1024;
const MAX_NAME = 64;
const MAX_ADDRESS = 300;
/** A processor and eight GPUs. */
export const MAX_ENGINES = 9;
export const MAX_SPEED = 10_000;
/** At three bytes a character, this leaves a header within the transport's 1 KiB. */
const MAX_REASON = 300;
export const MAX_BLOB_BYTES = 2 ** 32;

export const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
export const between = (least: number, most: number) =>
  v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(most));
const amount = v.pipe(v.number(), v.finite(), v.minValue(0));
const printable = (longest: number) => v.pipe(v.string(), v.maxLength(longest), v.regex(/^[^\p{Cc}\p{Cs}]*$/u));
/** Hashes name files in the cache, so nothing else may pass for one. */
export const hash = v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/));

const manifest = v.looseObject({
  root: hash,
  blobs: v.array(v.object({ hash, size: between(0, MAX_BLOB_BYTES), pageable: v.optional(v.literal(true)) })),
  guiding: v.optional(v.object({ scene: hash, unguidedSamples: between(0, Number.MAX_SAFE_INTEGER) })),
});

const paging = v.object({
  misses: count,
  repeatedMisses: count,
  repeatedMissSeconds: amount,
  renderSeconds: amount,
  bytesFromDisk: count,
  bytesFromPeers: count,
  bytesFromCoordinator: count,
  sufficientMemory: count,
});

/** Since the worker joined. Its traffic with the coordinator is counted there. */
const traffic = v.object({
  peerBytesSent: count,
  peerBytesReceived: count,
  rnrNaks: count,
  retransmittedBytes: count,
  paging: v.optional(paging),
});

const engines = v.pipe(
  v.array(
    v.object({
      kind: v.picklist(['cpu', 'gpu']),
      name: printable(MAX_NAME),
      threads: between(1, MAX_THREADS),
      speed: v.pipe(amount, v.minValue(1 / MAX_SPEED), v.maxValue(MAX_SPEED)),
    }),
  ),
  v.minLength(1),
  v.maxLength(MAX_ENGINES),
);

const fromWorker = v.variant('type', [
  v.object({ type: v.literal('tile'), lease: count, work: amount, seconds: amount, traffic: v.optional(traffic) }),
  v.object({ type: v.literal('tile-failed'), lease: count, reason: printable(MAX_REASON) }),
  /** The order's pixels are in the coordinator's frame. */
  v.object({ type: v.literal('drawn'), order: count, seconds: amount, traffic: v.optional(traffic) }),
  /** The worker will write nothing for the order. With no reason, it was told to stop. */
  v.object({ type: v.literal('not-drawn'), order: count, reason: v.optional(printable(MAX_REASON)) }),
  v.object({
    type: v.literal('scene-ready'),
    scene: count,
    engine: count,
    isPaged: v.optional(v.boolean()),
    traffic: v.optional(traffic),
  }),
  v.object({ type: v.literal('scene-failed'), scene: count, engine: count, reason: printable(MAX_REASON) }),
  /** Other workers may ask it for pages there. */
  v.object({ type: v.literal('home'), address: printable(MAX_ADDRESS) }),
  v.object({
    type: v.literal('hello'),
    /** Lasts as long as the worker's process, so that it is known when it rejoins. */
    instance: printable(MAX_NAME),
    name: printable(MAX_NAME),
    engines,
  }),
]);

const settings = v.object({
  width: count,
  height: count,
  spp: count,
  bounces: count,
  seed: v.number(),
  filter: v.picklist(FILTERS),
  clamp: v.optional(amount),
  noise: v.optional(amount),
  aovs: v.optional(v.pipe(v.array(v.picklist(AOVS)), v.readonly())),
  transparentBackground: v.optional(v.boolean()),
  camera: v.optional(v.pipe(v.string(), v.regex(CAMERA_TEXT), v.transform(decodeCamera))),
});

/** Everything that a worker needs to render a tile, so that it keeps no state about frames. */
const assignment = v.object({
  frameId: count,
  scene: count,
  settings,
  format: v.picklist(TILE_FORMATS),
  rect: v.object({ x: count, y: count, width: between(1, MAX_TILE_SIDE), height: between(1, MAX_TILE_SIDE) }),
  sampleStart: count,
  sampleEnd: count,
});

/** One engine's share of one display frame. The engine keeps the share's sums until the display's epoch changes. */
const drawOrder = v.object({
  type: v.literal('draw'),
  order: count,
  engine: count,
  display: count,
  epoch: count,
  scene: count,
  settings,
  look: v.object({
    exposure: v.pipe(v.number(), v.finite()),
    toneMapping: v.optional(v.picklist(TONE_MAPPINGS)),
    transparent: v.optional(v.boolean()),
    backdrop: v.optional(v.pipe(v.strictTuple([amount, amount, amount]), v.readonly())),
  }),
  stripes: v.object({ period: count, count, start: count, end: count }),
  sampleStart: count,
  sampleEnd: count,
  frame: v.object({ address: count, rkey: count, byteLength: count }),
});

const fromCoordinator = v.variant('type', [
  /** Unless it starts at sample 0, its body is the sums of the earlier samples. */
  v.object({ type: v.literal('lease'), lease: count, engine: count, assignment }),
  v.object({ type: v.literal('cancel'), lease: count }),
  drawOrder,
  /** Stop the display's orders, and forget its sums. */
  v.object({ type: v.literal('clear'), display: count }),
  v.object({
    type: v.literal('scene'),
    scene: count,
    /** The coordinator pages it, and so broadcasts none of its pageable blobs. */
    isPaged: v.optional(v.boolean()),
    /** How many are expected to share its pages. */
    nodes: v.optional(count),
  }),
  /** With no address, that node is a home no longer. */
  v.object({ type: v.literal('home'), node: count, address: v.optional(printable(MAX_ADDRESS)) }),
  v.object({ type: v.literal('drop-scene'), scene: count }),
  v.object({ type: v.literal('welcome'), node: count }),
  v.object({ type: v.literal('done') }),
]);

export type WorkerMessage = v.InferOutput<typeof fromWorker>;
export type CoordinatorMessage = v.InferOutput<typeof fromCoordinator>;
export type SentMessage = v.InferInput<typeof fromCoordinator>;
export type SentSettings = v.InferInput<typeof settings>;
export type Assignment = v.InferOutput<typeof assignment>;
export type Traffic = v.InferOutput<typeof traffic>;
export type NodePaging = v.InferOutput<typeof paging>;
export type MessageOf<Type> = Extract<WorkerMessage | CoordinatorMessage, { type: Type }>;

export function settingsToSend({ camera, aovs, ...rest }: RenderSettings): SentSettings {
  return { ...rest, aovs: aovs && [...aovs], camera: camera && encodeCamera(camera) };
}

export const readWorkerMessage = reader(fromWorker);
export const readCoordinatorMessage = reader(fromCoordinator);
export const readManifest = reader(manifest);

export function reader<Schema extends v.GenericSchema>(schema: Schema): (input: unknown) => v.InferOutput<Schema> {
  return (input) => {
    const result = v.safeParse(schema, input, { abortEarly: true });
    if (result.success) return result.output;
    throw new FarmError('protocol', `a message has a bad ${v.getDotPath(result.issues[0]) ?? 'header'}`);
  };
}

/** Peers' words end up on terminals, so control characters never travel. */
const fit = (text: string, longest: number): string => text.slice(0, longest).replace(/[\p{Cc}\p{Cs}]/gu, ' ');
export const fitName = (name: string): string => fit(name, MAX_NAME);
export const fitReason = (reason: string): string => fit(reason, MAX_REASON);
