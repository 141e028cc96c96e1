import type { Pass, Rect, TileFormat, ToneMapping } from '@rayfabric/film';
import type { Rgb, Vector } from '@rayfabric/scene';
import type { Filter } from '@rayfabric/tracer';
import type { TransportOptions } from '@rayfabric/transport';

/** Which samples are taken. */
export interface SamplingOptions {
  width?: number;
  height?: number;
  /** Samples a pixel; with `noise`, the most that a pixel gets. */
  spp?: number;
  /** Indirect bounces: 0 is direct light only. Refraction by solid glass is not counted. */
  bounces?: number;
  seed?: number;
  filter?: Filter;
  /** Renders only these pixels of the image. */
  region?: Rect;
  /** Caps the luminance of each indirect contribution, which removes fireflies and some light. */
  clamp?: number;
  /** Stops sampling a patch of pixels once its relative error is below this. */
  noise?: number;
  /** Learns where the light comes from, and steers paths there. `auto` does if light is hard to find and samples many. */
  guiding?: 'auto' | 'on' | 'off';
}

/** What is seen, and how it is lit. */
export interface StagingOptions {
  /** One of the scene's cameras by name or index, or 'auto' to frame the model. */
  camera?: string | number;
  lookFrom?: Vector;
  lookAt?: Vector;
  /** Vertical field of view, in degrees. */
  fov?: number;
  /** Where the automatic camera stands, in degrees: 0 is in front of the model, and 90 on its +x side. */
  azimuth?: number;
  /** Its degrees above the horizontal. */
  elevation?: number;
  /** The share of the picture's width or height that it leaves empty. Default 0.12. */
  margin?: number;
  /** The scene's vertical, for the camera, the floor, turntables and `env`. Default 'y'. */
  up?: 'y' | 'z';
  projection?: 'perspective' | 'orthographic';
  /** The lens's radius in scene units, for depth of field. */
  aperture?: number;
  focusDistance?: number;
  /** An equirectangular image's path, a colour, or 'studio'. Replaces the scene's environment and background. */
  env?: string | Rgb;
  /** Degrees about the vertical. */
  envRotation?: number;
  envStrength?: number;
  /** The strength of a light at the camera; 1 suits most rooms. */
  cameraLight?: number;
  /** False leaves out the scene's own lights. */
  sceneLights?: boolean;
  /** Scales them. */
  lightStrength?: number;
  /** The diameter of every directional light's disk in degrees, for soft shadows. The sun's is 0.53. */
  sunAngle?: number;
  /** The radius of every point and spot light, in scene units. */
  lightRadius?: number;
  /** 'straight' lets light through curved and rough glass as it goes through a pane. That is an approximation. */
  glassShadows?: 'exact' | 'straight';
  /** Whether light passes a single-sided face from behind, as the camera does. 'auto' opens those that it looks through. */
  backfaces?: 'auto' | 'open' | 'solid';
  /** Adds a floor that shows only shadows, over the backdrop (white by default) or as alpha. */
  floor?: boolean;
  /** A glTF material variant, by name or index. */
  variant?: string | number;
  /** A clip by name or index, 'all' or 'none'. */
  animation?: string | number;
  /** Poses the animation at this many seconds. */
  time?: number;
  maxTextureSize?: number;
}

export interface MotionOptions {
  /** Blurs motion over this share of a frame's time, with the frame's instant in the middle. Film cameras have 0.5. */
  shutter?: number;
  /** Frames a second, for `shutter` and the motion pass. Default 30. */
  fps?: number;
}

/** How the samples become a picture. */
export interface DevelopingOptions {
  /** In stops. */
  exposure?: number | 'auto';
  toneMapping?: ToneMapping;
  /** Leaves the environment out of the picture, as alpha. It still lights the scene. */
  transparent?: boolean;
  /** Shows this colour in place of the environment: linear rgb, 'r,g,b', '#rrggbb' or a CSS name. */
  backdrop?: string | Rgb;
  passes?: readonly Pass[];
  /** Needs Intel Open Image Denoise. */
  denoise?: boolean;
  /** Writes one EXR with the picture, its depth and the passes, and the camera in its header. */
  multilayer?: boolean;
  /** 16 is for PNG, or for half floats in EXR. */
  bitDepth?: 8 | 16 | 32;
  /** 1 to 100, for JPEG, WebP and AVIF. */
  quality?: number;
}

/** Who does the work. Of these, only `tileFormat` can change a pixel. */
export interface FarmingOptions {
  /** Nodes to start on this machine: 1 by default, or 0 with `listen`. */
  nodes?: number;
  /** This machine's total. Default: every core. With `gpu`, 0 leaves the processor out. */
  threads?: number;
  /** The most bytes that a node holds of the scene; a larger one is paged. Default: most of what its machine allows. */
  memory?: number;
  /** OpenCL devices that render beside the processor: `'all'` for every GPU, or indices and parts of names. */
  gpu?: string | number | readonly (string | number)[];
  /** The folder in which this machine keeps packed scenes. Default: `RAYFABRIC_CACHE`, or one in the user's cache folder. */
  cache?: string;
  /** The most bytes to keep there, or 0 to keep nothing. Default: a third of the free disk, or more if a scene needs it. */
  cacheSize?: number;
  /** A tile's side in pixels. Default: several tiles for every thread. */
  tile?: number;
  tilesInFlight?: number;
  tileFormat?: TileFormat;
  /** Refines the whole frame in passes, rather than finishing tile by tile. */
  progressive?: boolean;
  /** A transport's name, or all of its settings. Default 'sim', or 'tcp' with `listen`. */
  transport?: TransportOptions['transport'] | TransportOptions;
  /** `HOST:PORT` at which `rayfabric worker` may join. */
  listen?: string;
  /** The host that workers are told to join, if not the one in `listen`. */
  advertise?: string;
  /** The network interface to use, such as `ib0`. */
  interface?: string;
  /** Starts a worker on each through ssh: `['a', 'b:8']` or `'a,b:8'`, where a number is the host's threads. */
  hosts?: string | readonly string[];
  /** The same, from a file with one host a line. */
  hostfile?: string;
  /** The command that reaches a host. Default `ssh`. */
  ssh?: string;
  /** How a host starts rayfabric. Default `rayfabric`. */
  remoteCommand?: string;
  /** Makes `openFarm` ignore the other ranks of srun or mpirun, as `render` always does. */
  alone?: boolean;
  /** What a worker must know to join. Default: `RAYFABRIC_TOKEN`, or else a random one. */
  token?: string;
  /** Encrypts TCP with the token as its key. By default, wherever it leaves loopback. */
  tls?: boolean;
  /** How long a frame waits, with no worker left, before it fails. */
  waitSeconds?: number;
  /** How long a worker may be silent before its tiles go to others. */
  leaseSeconds?: number;
}

export interface Progress {
  /** From 0 to 1. */
  fraction: number;
  /** Pixels × samples. */
  doneSamples: number;
  totalSamples: number;
}

export interface RenderOptions
  extends SamplingOptions,
    StagingOptions,
    MotionOptions,
    DevelopingOptions,
    FarmingOptions {
  /** Writes the picture here, checked beforehand, and keeps a checkpoint beside it from which the same call resumes. */
  output?: string;
  /** A checkpoint to continue: one from elsewhere, or one that cannot be verified because another version made it. */
  resume?: string;
  /** Leaves the checkpoint when the picture is finished, so that a call with a higher `spp` adds to it. */
  keepCheckpoint?: boolean;
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  /** Hears of whatever cannot be drawn, and of trouble that the render survives. Default: `process.emitWarning`. */
  onWarning?(message: string): void;
  /** Hears of choices that were made for you and need no action, such as the light for a model that has none. */
  onNotice?(message: string): void;
}

export const DEFAULTS = {
  width: 1280,
  height: 720,
  spp: 64,
  bounces: 8,
  seed: 0,
  filter: 'blackman-harris',
  guiding: 'auto',
  exposure: 0,
  toneMapping: 'neutral',
  tileFormat: 'f32',
  fps: 30,
  waitSeconds: 300,
  leaseSeconds: 10,
} as const satisfies RenderOptions;

export const MAX_LOCAL_NODES = 4096;
export const MAX_THREADS = 1024;
