// Small renders on this machine, from which a scene's lighting and a shot's emptiness are judged.
import { firstChannel } from '@rayfabric/film/aovs';
import type { SurveyedPixel } from '@rayfabric/scene';
import { channelCount, type PackedScene, type Rect, type RenderSettings, type Tracer } from '@rayfabric/tracer';

const AOVS = ['shadow', 'lighting', 'passed'] as const;
const CHANNELS = channelCount({ aovs: AOVS });
const [LIGHTING, PASSED] = [firstChannel('lighting', AOVS), firstChannel('passed', AOVS)];
const DEFAULT_VIEW = { width: 36, height: 24, spp: 4, bounces: 4 };

export interface Survey {
  pixels: SurveyedPixel[];
  /** Whether any ray passed the back of a single-sided face, or a transparent surface, before anything else. */
  passedBacks: boolean;
  passedTransparent: boolean;
}

type View = Pick<RenderSettings, 'width' | 'height' | 'spp' | 'bounces' | 'camera'>;

export async function surveyView(tracer: Tracer, scene: PackedScene, view: View, region?: Rect): Promise<Survey> {
  const rect = region ?? { x: 0, y: 0, width: view.width, height: view.height };
  const settings = { ...view, seed: 0, filter: 'box', aovs: AOVS } as const;
  const { sums } = await tracer.render(scene, settings, { rect, sampleStart: 0, sampleEnd: view.spp });
  const survey: Survey = { pixels: [], passedBacks: false, passedTransparent: false };
  for (let at = 0; at < sums.length; at += CHANNELS) {
    const [hasPassed, isBack] = [sums[at + PASSED] > 0, sums[at + PASSED + 2] > 0];
    survey.passedBacks ||= isBack;
    survey.passedTransparent ||= hasPassed && !isBack;
    const hits = sums[at + LIGHTING];
    if (hits === 0) continue;
    const [emitted, reflected, albedo] = [1, 2, 3].map((channel) => sums[at + LIGHTING + channel] / hits);
    survey.pixels.push({ emitted, reflected, albedo, behind: isBack ? sums[at + PASSED + 1] : undefined });
  }
  return survey;
}

/** Surveys the default view of the trial scenes of one reading. It keeps the last, whose blobs the next packing reuses. */
export class Surveyor {
  private kept: PackedScene | undefined;

  constructor(private readonly tracer: Tracer) {}

  async survey(scene: PackedScene): Promise<SurveyedPixel[]> {
    this.release();
    this.kept = scene;
    return (await surveyView(this.tracer, scene, DEFAULT_VIEW)).pixels;
  }

  release(): void {
    this.kept?.release();
    this.kept = undefined;
  }
}
