// The one flat set of options, as each package wants its share.
import type { FarmOptions } from '@rayfabric/farm';
import type { Aov, Look } from '@rayfabric/film';
import { type FlattenOptions, parseColor, type Rgb } from '@rayfabric/scene';
import { AOVS, checkSettings, type RenderSettings } from '@rayfabric/tracer';
import type { CheckedOptions } from './check-options.js';
import { OptionError } from './errors.js';

const WHITE: Rgb = [1, 1, 1];
const DENOISER_GUIDES: readonly Aov[] = ['albedo', 'normal'];

export function settingsOf(options: CheckedOptions): RenderSettings {
  const { width, height, spp, bounces, seed, filter, clamp, noise, passes = [], denoise, floor } = options;
  const wanted = [...passes, ...(denoise ? DENOISER_GUIDES : []), ...(floor ? ['shadow'] : [])];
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

export function flattenOptionsOf(options: CheckedOptions): FlattenOptions {
  return {
    aspect: options.width / options.height,
    camera: options.camera,
    lookFrom: options.lookFrom,
    lookAt: options.lookAt,
    fovDegrees: options.fov,
    projection: options.projection,
    apertureRadius: options.aperture,
    focusDistance: options.focusDistance,
    environmentRotationDegrees: options.envRotation,
    environmentStrength: options.envStrength,
    cameraLight: options.cameraLight,
    shadowFloor: options.floor,
    maxTextureSize: options.maxTextureSize,
    animation: options.animation,
    onWarning: options.onWarning,
  };
}

export function farmOptionsOf(options: CheckedOptions): Omit<FarmOptions, 'tracer'> {
  const { nodes, threads, listen, advertise } = options;
  const transport = typeof options.transport === 'string' ? { transport: options.transport } : options.transport;
  return {
    nodes,
    threads,
    listen,
    advertise,
    transport: {
      heartbeatTimeoutMs: options.leaseSeconds * 1000,
      ...transport,
      transport: transport?.transport ?? (listen ? 'tcp' : 'sim'),
    },
    token: options.token,
    tls: options.tls,
    waitForWorkersMs: options.waitSeconds * 1000,
  };
}
