// Whether a scene's own light shows it is measured, in small pictures of its default view, and not guessed.
import type { SurveyedPixel } from '../options.js';

/** What can be added to a scene's lighting. */
export interface Additions {
  studio: boolean;
  /** A light where the default camera stands. */
  fillLight: boolean;
  /** Single-sided materials that let light in from behind, by their indices. */
  opened: ReadonlySet<number>;
}

export interface LightingQuestion {
  /** The flags or the scene give an environment. */
  hasEnvironment: boolean;
  hasLights: boolean;
  hasEmitters: boolean;
  hasCamera: boolean;
  mayOpen: boolean;
  survey?(additions: Additions): Promise<readonly SurveyedPixel[]>;
}

export interface LightingChoice extends Additions {
  remedy?: string;
}

/** A white surface that reflects less than this reads under 40 of 255. */
const LIT = 0.02;
/** Black paint is not darkness. */
const MIN_ALBEDO = 0.02;
/** A surface that glows this brightly, and nearly as brightly as its colour, needs no light. */
const GLOW = { least: 0.1, ofAlbedo: 0.8 };
/**
 * The share of the model that must be lit. A scene with a camera or a light was set up by someone, who may want it
 * dark. One with neither is a model, made to be shown in a viewer's light, to which its own glow only adds.
 */
const ENOUGH = { staged: 0.01, model: 0.5 };
/** Less than this share of the picture needing light is a picture that needs none. */
const MIN_REFLECTING = 0.02;
/** Faces are opened if what is seen through them then gets this many times the light. */
const OPENING_GAIN = 4;

export async function chooseLighting(question: LightingQuestion): Promise<LightingChoice> {
  const { hasEnvironment, hasLights, hasEmitters, hasCamera, survey } = question;
  const given: Additions = {
    studio: !(hasEnvironment || hasLights || hasEmitters),
    fillLight: false,
    opened: new Set(),
  };
  if (!survey) return given;
  const attempt = (additions: Additions): Promise<Trial> => tryOpening(additions, { ...question, survey });
  const enough = hasCamera || hasLights || hasEnvironment || given.studio ? ENOUGH.staged : ENOUGH.model;
  const own = await attempt(given);
  if (own.litShare >= enough) return own.additions;

  const withStudio = given.studio ? own : await attempt({ ...given, studio: true });
  const isStudioEnough =
    withStudio.litShare > own.litShare && withStudio.litShare >= Math.min(ENOUGH.model, 4 * enough);
  const best = isStudioEnough ? withStudio : await attempt({ ...given, fillLight: true });
  if (best.litShare <= own.litShare) return own.additions;
  const wasChosen = hasEnvironment || (hasLights && hasCamera);
  return wasChosen ? { ...own.additions, remedy: isStudioEnough ? '--env studio' : '--camera-light' } : best.additions;
}

interface Trial {
  additions: Additions;
  litShare: number;
}

/** Surveys the scene, and again with light let through the faces behind which it is dark, if there are any. */
async function tryOpening(additions: Additions, { survey, mayOpen }: Required<LightingQuestion>): Promise<Trial> {
  const pixels = await survey(additions);
  const suspects = mayOpen ? materialsHidingDarkness(pixels) : [];
  if (suspects.length === 0) return { additions, litShare: litShareOf(pixels) };
  const brighter = await survey({ ...additions, opened: new Set(suspects) });
  const helps = (material: number): boolean =>
    lightBehind(brighter, material) > OPENING_GAIN * lightBehind(pixels, material);
  const opened = new Set(suspects.filter(helps));
  return { additions: { ...additions, opened }, litShare: litShareOf(opened.size > 0 ? brighter : pixels) };
}

const needsLight = ({ emitted, albedo }: SurveyedPixel): boolean =>
  emitted < Math.max(GLOW.least, GLOW.ofAlbedo * albedo);
const isLit = ({ reflected, albedo }: SurveyedPixel): boolean => reflected >= LIT * Math.max(albedo, MIN_ALBEDO);

function litShareOf(pixels: readonly SurveyedPixel[]): number {
  const reflecting = pixels.filter((pixel) => needsLight(pixel) && (pixel.albedo > 0 || pixel.reflected > 0));
  return reflecting.length <= MIN_REFLECTING * pixels.length ? 1 : reflecting.filter(isLit).length / reflecting.length;
}

function materialsHidingDarkness(pixels: readonly SurveyedPixel[]): number[] {
  const materials = new Set(pixels.flatMap(({ behind }) => behind ?? []));
  return [...materials].filter((material) => litShareOf(pixels.filter(({ behind }) => behind === material)) < 0.5);
}

function lightBehind(pixels: readonly SurveyedPixel[], material: number): number {
  return pixels.reduce((sum, { behind, reflected }) => sum + (behind === material ? reflected : 0), 0);
}
