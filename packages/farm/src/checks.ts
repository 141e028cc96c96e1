import { type Rect, TILE_FORMATS } from '@rayfabric/film';
import type { RenderSettings } from '@rayfabric/tracer';
import type { Tiling } from './api.js';
import { FarmError } from './errors.js';
import { contains } from './scheduler/rects.js';

const MAX_TILES_IN_FLIGHT = 1024;
const MAX_SIMULATED_NODES = 16_384;
const MAX_PROCESSES = 256;

export function checkCount(
  name: string,
  value: number | undefined,
  least: number,
  most = Number.MAX_SAFE_INTEGER,
): void {
  if (value === undefined || (Number.isInteger(value) && value >= least && value <= most)) return;
  const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
  throw new FarmError('bad-option', `${name} is ${value}; it must be a whole number ${range}`);
}

export function checkLocalNodes(nodes: number, simulated: boolean): void {
  checkCount('nodes', nodes, 1, simulated ? MAX_SIMULATED_NODES : MAX_PROCESSES);
}

export function checkTiling({ tile, tilesInFlight, tileFormat = 'f32' }: Tiling, channels = 4): void {
  checkCount('tile', tile, 1);
  checkCount('tilesInFlight', tilesInFlight, 1, MAX_TILES_IN_FLIGHT);
  if (!TILE_FORMATS.includes(tileFormat)) {
    throw new FarmError('bad-option', `tileFormat is "${tileFormat}"; it must be one of ${TILE_FORMATS.join(', ')}`);
  }
  if (tileFormat === 'rgba8' && channels > 4) {
    throw new FarmError('bad-option', 'the rgba8 tile format carries colour alone, and no other AOV; use f16 or f32');
  }
}

export function checkRegion(region: Rect, { width, height }: RenderSettings): void {
  for (const key of ['x', 'y'] as const) checkCount(`the region's ${key}`, region[key], 0);
  for (const key of ['width', 'height'] as const) checkCount(`the region's ${key}`, region[key], 1);
  if (contains({ x: 0, y: 0, width, height }, region)) return;
  const shape = `${region.width}x${region.height} at ${region.x},${region.y}`;
  throw new FarmError('bad-option', `the region, ${shape}, does not lie within the ${width}x${height} image`);
}
