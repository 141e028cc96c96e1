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
  /** Any but a directional light. */
  hasPlacedLights: boolean;
  hasEmitters: boolean;
  hasCamera: boolean;
  mayOpen: boolean;
  survey?(additions: Additions): Promise<readonly SurveyedPixel[]>;
}

export interface LightingChoice extends Additions {
  remedy?: string;
}

/** Black paint is not darkness. */
const MIN_ALBEDO = 0.02;
/** A surface that glows this brightly, and nearly as brightly as its colour, needs no light. */
const GLOW = { least: 0.1, ofAlbedo: 0.8 };
/** Shares of the model, and the least that a white surface there must reflect. */
const SOMETHING_SHOWS = { share: 0.01, level: 0.02 };
const SOMETHING_IS_WELL_LIT = { share: 0.03, level: 0.15 };
/** Less than this share of the picture needing light is a picture that needs none. */
const MIN_REFLECTING = 0.02;
/** The studio is added only if it makes the model's median point this many times as bright. */
const STUDIO_GAIN = 2.5;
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
  const own = await attempt(given);
  const isDark = !meets(own.pixels, SOMETHING_SHOWS);
  const wasChosen = hasEnvironment || (hasLights && hasCamera);

  if (!given.studio && (isDark || mayWantStudio(question, own.pixels))) {
    const { additions, pixels } = await attempt({ ...given, studio: true });
    if (meets(pixels, SOMETHING_SHOWS) && medianOf(pixels) > STUDIO_GAIN * medianOf(own.pixels)) {
      return wasChosen ? { ...own.additions, remedy: '--env studio' } : additions;
    }
  }
  if (!isDark) return own.additions;
  const { additions, pixels } = await attempt({ ...given, fillLight: true });
  if (!meets(pixels, SOMETHING_SHOWS)) return own.additions;
  return wasChosen ? { ...own.additions, remedy: '--camera-light' } : additions;
}

/**
 * Someone who placed a light may want the rest dark, and so may one who aimed a sun or a camera at what is well lit.
 * Anything else is a model, made to be shown in a viewer's light, to which its own only adds.
 */
function mayWantStudio(
  { hasEnvironment, hasLights, hasPlacedLights, hasCamera }: LightingQuestion,
  pixels: Pixels,
): boolean {
  if (hasEnvironment || hasPlacedLights) return false;
  if (hasLights && hasCamera) return false;
  return hasLights || hasCamera ? !meets(pixels, SOMETHING_IS_WELL_LIT) : reflecting(pixels).length > 0;
}

type Pixels = readonly SurveyedPixel[];

interface Trial {
  additions: Additions;
  pixels: Pixels;
}

/** Surveys the scene, and again with light let through the faces behind which it is dark, if there are any. */
async function tryOpening(additions: Additions, { survey, mayOpen }: Required<LightingQuestion>): Promise<Trial> {
  const pixels = await survey(additions);
  const suspects = mayOpen ? materialsHidingDarkness(pixels) : [];
  if (suspects.length === 0) return { additions, pixels };
  const brighter = await survey({ ...additions, opened: new Set(suspects) });
  const helps = (material: number): boolean =>
    lightBehind(brighter, material) > OPENING_GAIN * lightBehind(pixels, material);
  const opened = new Set(suspects.filter(helps));
  return { additions: { ...additions, opened }, pixels: opened.size > 0 ? brighter : pixels };
}

const needsLight = ({ emitted, albedo }: SurveyedPixel): boolean =>
  emitted < Math.max(GLOW.least, GLOW.ofAlbedo * albedo);

/** Those that light would change. A black surface that reflects nothing is not among them. */
function reflecting(pixels: Pixels): Pixels {
  const found = pixels.filter((pixel) => needsLight(pixel) && pixel.albedo + pixel.reflected > 0);
  return found.length > MIN_REFLECTING * pixels.length ? found : [];
}

function meets(pixels: Pixels, { share, level }: typeof SOMETHING_SHOWS): boolean {
  const judged = reflecting(pixels);
  const lit = judged.filter(({ reflected, albedo }) => reflected >= level * Math.max(albedo, MIN_ALBEDO));
  return lit.length >= share * judged.length;
}

function medianOf(pixels: Pixels): number {
  const levels = Float64Array.from(reflecting(pixels), ({ reflected }) => reflected).sort();
  return levels[levels.length >> 1] ?? 0;
}

function materialsHidingDarkness(pixels: Pixels): number[] {
  const materials = new Set(pixels.flatMap(({ behind }) => behind ?? []));
  const isMostlyLit = (material: number): boolean =>
    meets(
      pixels.filter(({ behind }) => behind === material),
      { ...SOMETHING_SHOWS, share: 0.5 },
    );
  return [...materials].filter((material) => !isMostlyLit(material));
}

function lightBehind(pixels: Pixels, material: number): number {
  return pixels.reduce((sum, { behind, reflected }) => sum + (behind === material ? reflected : 0), 0);
}
