import { basename } from 'node:path';

const LAST_RUN_OF_HASHES = /#+(?=[^#]*$)/;

export function hasFrameNumber(pattern: string): boolean {
  return basename(pattern).includes('#');
}

/** `f-####.png` becomes `f-0007.png`. A `#` in a folder's name is literal. */
export function framePath(pattern: string, frame: number): string {
  if (!hasFrameNumber(pattern)) return pattern;
  return pattern.replace(
    LAST_RUN_OF_HASHES,
    (hashes) => (frame < 0 ? '-' : '') + String(Math.abs(frame)).padStart(hashes.length, '0'),
  );
}
