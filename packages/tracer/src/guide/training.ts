import type { Abortable, GuidedScene, PackedScene, Tracer } from '../api.js';
import type { RenderSettings } from '../settings.js';
import { trainingSettings } from './paths.js';
import { isLightRarelyFound, PILOT_PATHS } from './pilot.js';

export const GUIDING_MODES = ['auto', 'on', 'off'] as const;
export type GuidingMode = (typeof GUIDING_MODES)[number];

/** Each round's paths follow what the earlier rounds taught. */
const ROUND_PATHS = [16_000, 32_000, 64_000];
/** Beside a large picture, one more round costs little. */
const LARGE = { pixels: 500_000, paths: 128_000 };
/** A quick look has no more samples a pixel than this, or no more in all than this for each training path. */
const QUICK_LOOK = { spp: 15, samplesAPath: 8 };

export interface TrainingOptions extends Abortable {
  mode: GuidingMode;
  /** Guides even the first samples of a picture that has enough to be guided. Its final sums are the same. */
  fromFirstSample?: boolean;
  /** Gives the sums of a training frame. By default this process renders it. */
  renderPaths?(scene: PackedScene, settings: RenderSettings): Promise<Float32Array>;
}

export interface Training {
  scene: PackedScene;
  /** The counted work of learning, which this process did. */
  work: number;
}

function roundsFor({ width, height }: RenderSettings): number[] {
  return width * height < LARGE.pixels ? ROUND_PATHS : [...ROUND_PATHS, LARGE.paths];
}

/** The most samples a pixel that a picture has without being guided. */
export function unguidedSamples(mode: GuidingMode, settings: RenderSettings): number {
  if (mode !== 'auto') return mode === 'on' ? 0 : Infinity;
  const paths = roundsFor(settings).reduce((sum, count) => sum + count);
  return Math.max(QUICK_LOOK.spp, Math.floor((QUICK_LOOK.samplesAPath * paths) / (settings.width * settings.height)));
}

/** Gives the scene with a guide for this picture, or undefined if the picture is not to be guided. */
export async function trainGuide(
  tracer: Tracer,
  scene: PackedScene,
  picture: RenderSettings,
  { mode, signal, fromFirstSample, renderPaths }: TrainingOptions,
): Promise<Training | undefined> {
  const unguided = unguidedSamples(mode, picture);
  if (picture.spp <= unguided) return undefined;
  const renderHere = async (from: PackedScene, settings: RenderSettings): Promise<Float32Array> => {
    const rect = { x: 0, y: 0, width: settings.width, height: settings.height };
    return (await tracer.render(from, settings, { rect, sampleStart: 0, sampleEnd: 1 }, { signal })).sums;
  };
  // The pilot has a seed of its own, so that every seed of a picture gets the same answer.
  const pilot = trainingSettings({ ...picture, seed: 0 }, PILOT_PATHS, 0);
  if (mode === 'auto' && !isLightRarelyFound(await renderHere(scene, pilot))) return undefined;

  const rounds = roundsFor(picture);
  const frames: Float32Array[] = [];
  let guided: GuidedScene | undefined;
  let work = 0;
  for (const [round, paths] of rounds.entries()) {
    const earlier = guided;
    try {
      frames.push(await (renderPaths ?? renderHere)(earlier ?? scene, trainingSettings(picture, paths, round)));
      const isForPicture = round === rounds.length - 1 && !fromFirstSample;
      guided = await tracer.learnGuide(scene.manifest, frames, isForPicture ? unguided : 0);
      work += guided.work;
    } finally {
      earlier?.release();
    }
  }
  return guided && { scene: guided, work };
}
