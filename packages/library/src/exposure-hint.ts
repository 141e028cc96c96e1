import { basename } from 'node:path';
import type { ExposureFault } from '@rayfabric/film';

const HINTS: Record<ExposureFault, string> = {
  black:
    'is black: no light reaches what the camera sees, or it sees nothing. ' +
    'Inside a closed room, add --camera-light; otherwise try --env studio or --camera auto',
  dark: 'is very dark: its lights are dim or mostly shut out. Try --env studio, --exposure auto, or --camera-light for an interior',
  'blown-out':
    'is blown out: its lights are very bright, as they are in real lux and candela. Try --exposure auto, or a negative --exposure',
};

export function exposureHint(fault: ExposureFault, output?: string): string {
  return `${output ? basename(output) : 'the frame'} ${HINTS[fault]}`;
}
