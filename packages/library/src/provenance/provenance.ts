// Checkpoints and receipts say from what their pixels were made. They go by what the user gave, so they outlive an upgrade.
import { kernelIdentity, type RenderSettings } from '@rayfabric/tracer';
import * as v from 'valibot';
import { DEFAULTS, type RenderOptions } from '../options.js';
import { PICTURE_REVISION } from '../picture-revision.js';
import type { SceneIdentity } from './scene-identity.js';

type Settings = Record<string, unknown>;
/** What decides a pixel's sums, besides the tracer's settings. */
type Others = Pick<RenderOptions, 'region' | 'tileFormat' | 'guiding'>;

/** Plain JSON. Nodes, threads, tiles and passes are left out, as they change no pixel. */
export interface Provenance {
  revision: number;
  kernel: string;
  scene: SceneIdentity;
  /** Everything else that decides a pixel's samples. */
  sampling: Settings;
  /** How many samples were asked for. */
  spp: number;
  /** Some samples came from another kernel or layout. */
  mixed?: boolean;
}

export const SETTINGS = v.record(v.string(), v.unknown());

export const PROVENANCE: v.GenericSchema<Provenance> = v.object({
  revision: v.number(),
  kernel: v.string(),
  scene: v.object({ packed: v.string(), content: v.optional(v.string()), staging: v.optional(SETTINGS) }),
  sampling: SETTINGS,
  spp: v.number(),
  mixed: v.optional(v.boolean()),
});

export function provenanceOf(
  scene: SceneIdentity,
  settings: RenderSettings,
  { region, tileFormat, guiding }: Others,
): Provenance {
  const sampling = samplingOf({ ...settings, region, tileFormat, guiding });
  return { revision: PICTURE_REVISION, kernel: kernelIdentity(), scene, sampling, spp: settings.spp };
}

export function samplingOf(settings: RenderSettings & Others): Settings {
  const { width, height, spp, region, aovs, ...others } = settings;
  // Adaptive sampling and a lossy format leave sums to which no sample can be added.
  const isFinal = others.noise !== undefined || (others.tileFormat ?? 'f32') !== 'f32';
  return {
    size: `${width}x${height}`,
    region: region && [region.x, region.y, region.width, region.height],
    aovs: aovs?.length ? aovs : undefined,
    spp: isFinal ? spp : undefined,
    ...others,
  };
}

/** Whether a pixel that holds this many samples can be part of this render. */
export function canContinue(samples: number, { sampling, spp }: Provenance): boolean {
  return sampling.spp === undefined ? samples <= spp : samples === spp;
}

export interface Comparison {
  /** What is known to differ, each as a phrase. The work is then of another picture. */
  differences: string[];
  /** Why work with no known difference may yet be of another picture. Only the user can tell, with `--resume`. */
  doubt?: string;
  /** It has the bits that this build would give. */
  sameBits: boolean;
}

export function compare(stored: Provenance, now: Provenance): Comparison {
  const sameBuild = stored.kernel === now.kernel && stored.revision === now.revision;
  const samePacking = stored.scene.packed === now.scene.packed;
  const differences = differencesIn(stored.sampling, now.sampling);
  let doubt: string | undefined;
  if (!samePacking) {
    const staging = stored.scene.staging ? differencesIn(stored.scene.staging, now.scene.staging ?? {}) : [];
    differences.push(...staging);
    const contents = [stored.scene.content, now.scene.content];
    if (staging.length === 0 && (contents[0] === undefined || contents[0] !== contents[1])) {
      // Another build may flatten the same program's scene to other values.
      if (sameBuild || contents.every((content) => content?.startsWith('files:'))) differences.push('another scene');
      else doubt = 'made by another version of rayfabric, so that its scene cannot be verified';
    }
  }
  if (stored.revision !== now.revision)
    doubt = 'made by another version of rayfabric, which draws some scenes differently';
  return { differences, doubt, sameBits: sameBuild && samePacking && !stored.mixed };
}

/** A setting that is absent is at its default, or off, so that one added by a later release orphans nothing. */
export function differencesIn(stored: Settings, now: Settings): string[] {
  return Object.keys({ ...now, ...stored }).flatMap((name) => {
    // `spp` is stored only where it matters, and its absence comes with another difference.
    if (name === 'spp' && (stored.spp === undefined || now.spp === undefined)) return [];
    const [was, is] = [stored, now].map((settings) => textOf(settings[name] ?? (DEFAULTS as Settings)[name]));
    return was === is ? [] : [`${name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)} ${was}, not ${is}`];
  });
}

function textOf(value: unknown): string {
  if (value === undefined || value === false) return 'off';
  if (value === true) return 'on';
  return typeof value === 'object' && !Array.isArray(value) ? JSON.stringify(value) : String(value);
}
