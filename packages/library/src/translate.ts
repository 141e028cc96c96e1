// The one flat set of options, as each package wants its share.
import type { FarmOptions } from '@rayfabric/farm';
import { AOVS_OF_PASS, type Aov, type Look } from '@rayfabric/film';
import { type CameraOptions, type Motion, parseColor, type Rgb } from '@rayfabric/scene';
import { AOVS, checkSettings, type RenderSettings } from '@rayfabric/tracer';
import type { TransportOptions } from '@rayfabric/transport';
import type { CheckedOptions } from './check-options.js';
import { OptionError } from './errors.js';
import type { FarmingOptions, StagingOptions } from './options.js';

const WHITE: Rgb = [1, 1, 1];
const DENOISER_GUIDES: readonly Aov[] = ['albedo', 'normal'];

export function settingsOf(options: CheckedOptions): RenderSettings {
  const { width, height, spp, bounces, seed, filter, clamp, noise, passes = [], denoise, floor } = options;
  const wanted = [
    ...passes.flatMap((pass) => AOVS_OF_PASS[pass]),
    ...(options.multilayer ? ['depth'] : []),
    ...(denoise ? DENOISER_GUIDES : []),
    ...(floor ? ['shadow'] : []),
  ];
  const aovs = AOVS.filter((aov) => wanted.includes(aov));
  const transparentBackground = Boolean(options.transparent || options.backdrop || floor);
  const settings = { width, height, spp, bounces, seed, filter, clamp, noise, aovs, transparentBackground };
  checkSettings(settings);
  return settings;
}

export async function lookOf({ exposure, toneMapping, transparent, backdrop, floor }: CheckedOptions): Promise<Look> {
  const color = backdrop === undefined ? undefined : await parseColor(String(backdrop));
  if (backdrop !== undefined && !color)
    throw new OptionError(`--backdrop ${backdrop} is not a colour; use r,g,b, #rrggbb or a CSS name`);
  return { exposure, toneMapping, transparent, backdrop: color ?? (floor && !transparent ? WHITE : undefined) };
}

export function cameraOptionsOf(options: StagingOptions, aspect: number): CameraOptions {
  return {
    aspect,
    camera: options.camera,
    lookFrom: options.lookFrom,
    lookAt: options.lookAt,
    azimuthDegrees: options.azimuth,
    elevationDegrees: options.elevation,
    margin: options.margin,
    fovDegrees: options.fov,
    projection: options.projection,
    apertureRadius: options.aperture,
    focusDistance: options.focusDistance,
    cameraLight: options.cameraLight,
  };
}

/** Undefined unless the picture depends on how the scene moves. */
export function motionOf({ shutter, passes, fps }: CheckedOptions, turnsPerFrame = 0): Motion | undefined {
  const vectors = passes?.includes('motion');
  return shutter || vectors ? { frame: { seconds: 1 / fps, turns: turnsPerFrame }, shutter, vectors } : undefined;
}

export function transportOf({ transport }: FarmingOptions): TransportOptions {
  return typeof transport === 'string' ? { transport } : { ...transport };
}

/** For the workers on this machine. */
export function cacheOf({ cache, cacheSize }: Pick<CheckedOptions, 'cache' | 'cacheSize'>): FarmOptions['cache'] {
  return cacheSize !== 0 && { directory: cache, maxBytes: cacheSize };
}
