// Which options decide what, so that a change to one redoes no more than it must. Records, so that none can be left out.
import type { FarmingOptions, StagingOptions } from './options.js';

/** A change of `camera` needs no new scene. `light` needs it flattened again, `model` read again. */
const STAGING: Record<keyof StagingOptions, 'camera' | 'light' | 'model'> = {
  camera: 'camera',
  lookFrom: 'camera',
  lookAt: 'camera',
  fov: 'camera',
  azimuth: 'camera',
  elevation: 'camera',
  margin: 'camera',
  projection: 'camera',
  aperture: 'camera',
  focusDistance: 'camera',
  env: 'light',
  envRotation: 'light',
  envStrength: 'light',
  cameraLight: 'light',
  lightStrength: 'light',
  sunAngle: 'light',
  lightRadius: 'light',
  glassShadows: 'light',
  floor: 'light',
  time: 'light',
  up: 'model',
  sceneLights: 'model',
  backfaces: 'model',
  variant: 'model',
  animation: 'model',
  maxTextureSize: 'model',
};

/** Those that are false cut up each frame, and the rest are fixed when a farm opens. */
const FARMING: Record<keyof FarmingOptions, boolean> = {
  tile: false,
  tilesInFlight: false,
  tileFormat: false,
  progressive: false,
  nodes: true,
  threads: true,
  memory: true,
  gpu: true,
  cache: true,
  cacheSize: true,
  transport: true,
  listen: true,
  advertise: true,
  interface: true,
  hosts: true,
  hostfile: true,
  ssh: true,
  remoteCommand: true,
  alone: true,
  token: true,
  tls: true,
  waitSeconds: true,
  leaseSeconds: true,
};

export const FIXED_FARM_OPTIONS = (Object.keys(FARMING) as (keyof FarmingOptions)[]).filter((name) => FARMING[name]);

type Group = (typeof STAGING)[keyof StagingOptions];

/** The staging options that are set, in a fixed order: all of them, or those of some groups. */
export function stagingOf(options: StagingOptions, ...groups: Group[]): StagingOptions {
  const names = Object.keys(STAGING) as (keyof StagingOptions)[];
  const wanted = names.filter(
    (name) => options[name] !== undefined && (groups.length === 0 || groups.includes(STAGING[name])),
  );
  return Object.fromEntries(wanted.map((name) => [name, options[name]]));
}
