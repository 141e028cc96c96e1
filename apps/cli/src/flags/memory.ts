import { InvalidArgumentError } from 'commander';
import { flag } from './flag.js';
import { byteCount } from './parsers.js';

/** Slurm's `--mem 4000` means mebibytes, so a small number with no unit is a mistake. */
const MIN_BYTES = 64 * 1024;

function memorySize(text: string): number {
  const bytes = byteCount(text);
  if (bytes >= MIN_BYTES) return bytes;
  throw new InvalidArgumentError('Expected a size with its unit, such as 512MiB or 4GiB, of at least 64KiB.');
}

export const MEMORY_FLAG = flag(
  '--memory <size>',
  'the most that a node holds of the scene; a larger one is paged',
  memorySize,
  'most of what is allowed',
);
