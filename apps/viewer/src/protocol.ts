// What the command and the page say to each other over their WebSocket. Types only, so the page can share them.
//
// To the page, a message is the length of its header (u32, little-endian), the header as JSON, and then an image or a
// file if it has one. Each carries the whole of its kind, so a page that is slow or opened late needs only the newest.
// From the page, a message is JSON text; `server/requests.ts` checks it.

export type Vector = [x: number, y: number, z: number];

export type Message =
  | { kind: 'status'; status: Status }
  | { kind: 'log'; entries: LogEntry[] }
  | ({ kind: 'picture' } & PictureHeader)
  /** An image of which node last worked where. */
  | { kind: 'owners' }
  /** What lay under a click: how far in front of the camera, or nothing. */
  | { kind: 'focus'; distance?: number }
  /** A picture to be saved. */
  | { kind: 'file'; name: string };

export interface PictureHeader {
  /** Of the finished picture. The image that follows may be smaller. */
  width: number;
  height: number;
  /** The serial number of the last of this page's changes that the picture shows. */
  input?: number;
}

export type Phase = 'loading' | 'waiting' | 'rendering' | 'denoising' | 'saving' | 'finished' | 'stopped' | 'failed';

export interface Status {
  title: string;
  /** Size, samples and transport, in words. */
  summary: string;
  phase: Phase;
  /** What was saved, or why the command stopped. */
  outcome?: string;
  /** The command is over, and nothing more will come. */
  ended: boolean;
  /** Whether the nodes share one machine's threads on the simulated fabric. */
  simulated: boolean;
  /** From 0 to 1, over all the frames of an animation. */
  fraction: number;
  nodes: NodeRow[];
  /** With `render --watch`. */
  job?: JobStatus;
  /** With `view`, once the scene is loaded. */
  view?: ViewStatus;
}

export interface NodeRow {
  id: number;
  /** Unlike any other node's. */
  name: string;
  /** As in the map of owners. */
  color: string;
  threads: number;
  connected: boolean;
  /** Of the work, from 0 to 1. */
  share: number;
  /** Each one's share is a part of the node's. */
  gpus: { name: string; share: number }[];
}

export interface LogEntry {
  /** Counts from 0. */
  id: number;
  seconds: number;
  kind: 'join' | 'failure' | 'warning' | 'note';
  text: string;
}

export interface JobStatus {
  elapsedSeconds: number;
  secondsLeft?: number;
  /** Of an animation. */
  frame?: { number: number; first: number; last: number };
  /** The fewest that any pixel of the preview has; or the most that one may get, if sampling is adaptive. */
  samplesPerPixel: number;
  adaptive: boolean;
  /** Over the last few seconds: samples a second, or pixels a second if sampling is adaptive. */
  rate: number;
}

export interface Pose {
  lookFrom: Vector;
  lookAt: Vector;
}

/** All that the page may change. Cameras and variants go by index, so no text from a page reaches the renderer. */
export interface Settings extends Pose {
  /** -1 frames the model. */
  camera: number;
  /** -1 is the scene's own materials. */
  variant: number;
  fov: number;
  aperture: number;
  time: number;
  exposure: number | 'auto';
  toneMapping: string;
  envRotation: number;
  envStrength: number;
  spp: number;
  denoise: boolean;
}

export interface ViewStatus {
  /** The serial number of the last of this page's changes that `settings` has. */
  input: number;
  settings: Settings;
  /** The camera is no longer where `settings.camera` put it. */
  moved: boolean;
  cameras: readonly string[];
  variants: readonly string[];
  toneMappings: readonly string[];
  /** The animation's length. */
  seconds: number;
  up: 'y' | 'z';
  /** The diagonal of the scene's bounds. */
  extent: number;
  samples: number;
  /** The `render` command that gives this view. */
  command: string;
  /** A picture is being rendered for this page to save. */
  saving: boolean;
}

export type SaveFormat = 'png' | 'jpeg' | 'exr';

export type Request =
  /** The page has dealt with a message, and has room for another of its kind. */
  | { kind: 'ack'; of: Message['kind'] }
  | { kind: 'change'; input: number; settings: Partial<Settings> }
  /** Back to the view that the command line gave. */
  | { kind: 'reset'; input: number }
  /** The room that the page has for the picture, in pixels. */
  | { kind: 'resize'; width: number; height: number }
  /** From 0 to 1, across and down. */
  | { kind: 'focus'; x: number; y: number }
  | { kind: 'save'; format: SaveFormat };
