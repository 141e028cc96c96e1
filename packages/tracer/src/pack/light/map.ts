import type { EnvironmentMap, Vector } from '@rayfabric/scene';
import { GRID_BYTES, GRID_SIDE, MAP_HEADER, SECTOR_SIDE } from '../../generated/layouts.js';
import { type Packing, toCacheLine, viewOf, writeFloats } from '../packing.js';
import { wrappingFields } from '../texture.js';
import { GRID_CELLS, Grids } from './grid.js';
import { binBrightness } from './map-bins.js';

// The kernel's `EnvironmentMap`. Its density has three levels: for each sector of normals a grid of the whole map; for
// each of those grids' cells a grid of bins; and for the few brightest bins, such as the sun's, a grid finer still.

const SECTORS = SECTOR_SIDE * SECTOR_SIDE + 1;
const BIN_SIDE = GRID_SIDE * GRID_SIDE;
const FINE_GRIDS = 64;
/** A bin with less of the map's light than this is not worth dividing. */
const FINE_SHARE = 1 / 1024;
/** How far the cosine between a sector's normals and a cell's directions strays from that between their centres. */
const COSINE_SPREAD = 0.35;
/**
 * The BSDF's own samples find an even glow well, so light samples leave this much of the mean radiance to them, and go
 * where they are needed (Karlík et al. 2019).
 */
const LEFT_TO_THE_BSDF = 0.5;

const IRRADIANCES_OFFSET = MAP_HEADER.bytes;
const GRIDS_OFFSET = toCacheLine(IRRADIANCES_OFFSET + 4 * SECTORS);
const TEXELS_OFFSET = GRIDS_OFFSET + (SECTORS + GRID_CELLS + FINE_GRIDS) * GRID_BYTES;
/** The kernel loads four floats at a time, the last texel too. */
const PADDING_BYTES = 4;

export function packEnvironmentMap(map: EnvironmentMap): Packing {
  const { width, height, rgb } = map;
  const write = (target: Uint8Array) => {
    MAP_HEADER.write(viewOf(target), 0, {
      ...wrappingFields(width, height, 'repeat', 'clamp'),
      size: [width, height, width, height],
      rowBytes: width * 12,
      irradiances: IRRADIANCES_OFFSET,
      grids: GRIDS_OFFSET,
      texels: TEXELS_OFFSET,
    });
    writeFloats(target, TEXELS_OFFSET, rgb);

    const grids = new Grids(target.subarray(GRIDS_OFFSET, TEXELS_OFFSET));
    const bins = binPowers(map);
    const cells = writeCellGrids(grids, bins);
    writeFineGrids(grids, map, bins, sumOf(cells));
    writeFloats(target, IRRADIANCES_OFFSET, writeSectorGrids(grids, cells));
  };
  return { byteLength: TEXELS_OFFSET + rgb.byteLength + PADDING_BYTES, write };
}

function sumOf(values: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i];
  return sum;
}

/** Each bin's radiance, less what is left to the BSDF, times its solid angle. */
function binPowers(map: EnvironmentMap): Float64Array {
  const bins = binBrightness(map, 0, 0, 1, BIN_SIDE);
  const rows = Array.from({ length: BIN_SIDE }, (_, row) => ({
    bins: bins.subarray(row * BIN_SIDE, (row + 1) * BIN_SIDE),
    solidAngle: 2 * (Math.PI / BIN_SIDE) ** 2 * Math.sin((Math.PI * (row + 0.5)) / BIN_SIDE),
  }));
  const mean = rows.reduce((sum, row) => sum + sumOf(row.bins) * row.solidAngle, 0) / (4 * Math.PI);
  for (const row of rows) weigh(row.bins, LEFT_TO_THE_BSDF * mean, row.solidAngle);
  return bins;
}

/** Keeps a little of the dim parts, since a sun raises the mean above all the rest of a sky. */
function weigh(bins: Float64Array, floor: number, solidAngle: number): void {
  for (let i = 0; i < bins.length; i++) bins[i] = Math.max(bins[i] - floor, bins[i] / 4) * solidAngle;
}

/** Gives each cell's power. */
function writeCellGrids(grids: Grids, bins: Float64Array): Float64Array {
  return Float64Array.from({ length: GRID_CELLS }, (_, cell) => {
    const first = (Math.floor(cell / GRID_SIDE) * BIN_SIDE + (cell % GRID_SIDE)) * GRID_SIDE;
    return grids.write(SECTORS + cell, bins, first, BIN_SIDE);
  });
}

function writeFineGrids(grids: Grids, map: EnvironmentMap, bins: Float64Array, total: number): void {
  const bright: number[] = [];
  for (let bin = 0; bin < bins.length; bin++) if (bins[bin] > FINE_SHARE * total) bright.push(bin);
  bright.sort((a, b) => bins[b] - bins[a]);
  for (const [rank, bin] of bright.slice(0, FINE_GRIDS).entries()) {
    const [x, y] = [bin % BIN_SIDE, Math.floor(bin / BIN_SIDE)];
    const fine = SECTORS + GRID_CELLS + rank;
    const cell = Math.floor(y / GRID_SIDE) * GRID_SIDE + Math.floor(x / GRID_SIDE);
    grids.write(fine, binBrightness(map, x / BIN_SIDE, y / BIN_SIDE, 1 / BIN_SIDE, GRID_SIDE));
    grids.divide(SECTORS + cell, (y % GRID_SIDE) * GRID_SIDE + (x % GRID_SIDE), fine);
  }
}

/** Gives each sector's irradiance. */
function writeSectorGrids(grids: Grids, cells: Float64Array): number[] {
  const directions = Array.from(cells, (_, cell) => cellDirection(cell));
  const weights = new Float64Array(GRID_CELLS);
  return Array.from({ length: SECTORS }, (_, sector) => {
    const normal = sector < SECTORS - 1 ? sectorNormal(sector) : undefined;
    for (let cell = 0; cell < GRID_CELLS; cell++) {
      weights[cell] = cells[cell] * (normal ? meanCosine(normal, directions[cell]) : 1 / 4);
      grids.divide(sector, cell, SECTORS + cell);
    }
    return grids.write(sector, weights);
  });
}

function cellDirection(cell: number): Vector {
  const azimuth = 2 * Math.PI * (((cell % GRID_SIDE) + 0.5) / GRID_SIDE - 0.5);
  const fromPole = (Math.PI * (Math.floor(cell / GRID_SIDE) + 0.5)) / GRID_SIDE;
  return [Math.sin(fromPole) * Math.cos(azimuth), Math.cos(fromPole), Math.sin(fromPole) * Math.sin(azimuth)];
}

function sectorNormal(sector: number): Vector {
  const centre = (index: number) => (2 * index + 1) / SECTOR_SIDE - 1;
  const [u, v] = [centre(sector % SECTOR_SIDE), centre(Math.floor(sector / SECTOR_SIDE))];
  const y = 1 - Math.abs(u) - Math.abs(v);
  const [x, z] = [u, v].map((coordinate) => coordinate - Math.sign(coordinate) * Math.max(0, -y));
  const length = Math.sqrt(x * x + y * y + z * z);
  return [x / length, y / length, z / length];
}

/** The cosine, clamped at zero with a rounded corner. */
function meanCosine(a: Vector, b: Vector): number {
  const cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  return cosine > COSINE_SPREAD ? cosine : Math.max(0, cosine + COSINE_SPREAD) ** 2 / (4 * COSINE_SPREAD);
}
