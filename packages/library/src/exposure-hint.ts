import type { ExposureFault } from '@rayfabric/film';
import { BLENDER_UNITS_HINT } from './blender-hints.js';
import type { RenderOptions } from './options.js';
import type { Shot } from './scene/open-scene.js';

export function exposureHint(
  fault: ExposureFault,
  { remedy, isBlenderExport }: Shot,
  { lightStrength }: RenderOptions,
): string {
  if (fault === 'blown-out' && isBlenderExport && lightStrength === undefined) return BLENDER_UNITS_HINT;
  const tried = remedy && `In a trial, ${remedy} lit it`;
  const hints: Record<ExposureFault, string> = {
    black: `is black: no light reaches what the camera sees. ${tried ?? 'Inside a closed room, add --camera-light; otherwise try --env studio'}`,
    dark: `is very dark: its lights are dim or mostly shut out. --exposure auto brightens it${tried ? `. ${tried}` : ''}`,
    'blown-out':
      'is blown out: its lights are very bright, as they are in real lux and candela. Try --exposure auto, or a negative --exposure',
  };
  return hints[fault];
}
