import { type Flag, flag } from './flag.js';
import { byteCount } from './parsers.js';

export const CACHE_FLAGS: readonly Flag[] = [
  flag('--cache <folder>', 'where this machine keeps packed scenes', String, 'RAYFABRIC_CACHE, or ~/.cache/rayfabric'),
  flag('--cache-size <size>', 'limit on that; 0 keeps nothing', byteCount, 'a third of the free disk'),
];
