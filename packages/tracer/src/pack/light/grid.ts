import { GRID_BYTES, GRID_CHILDREN_OFFSET, GRID_SIDE } from '../../generated/layouts.js';

// The nested grids that kernel/light/grid.ts samples, and describes.

export const GRID_CELLS = GRID_SIDE * GRID_SIDE;

/** Scales sixteen weights to sum to 1 and makes them running sums; all zeros count as equal. Gives their total. */
function accumulate(weights: Float64Array, from: number, sums: Float32Array, to: number): number {
  let total = 0;
  for (let i = 0; i < GRID_SIDE; i++) total += weights[from + i];
  let sum = 0;
  for (let i = 0; i < GRID_SIDE; i++) {
    sum += weights[from + i];
    sums[to + i] = total > 0 ? sum / total : (i + 1) / GRID_SIDE;
  }
  return total;
}

export class Grids {
  private readonly floats: Float32Array;
  private readonly shorts: Uint16Array;
  private readonly rowTotals = new Float64Array(GRID_SIDE);

  constructor(bytes: Uint8Array) {
    this.floats = new Float32Array(bytes.buffer, bytes.byteOffset, bytes.byteLength / 4);
    this.shorts = new Uint16Array(bytes.buffer, bytes.byteOffset, bytes.byteLength / 2);
  }

  /** Makes a grid follow the weights of its cells, whose rows start `stride` apart. Gives their total. */
  write(grid: number, weights: Float64Array, first = 0, stride = GRID_SIDE): number {
    const start = (grid * GRID_BYTES) / 4;
    for (let row = 0; row < GRID_SIDE; row++) {
      this.rowTotals[row] = accumulate(weights, first + row * stride, this.floats, start + (1 + row) * GRID_SIDE);
    }
    return accumulate(this.rowTotals, 0, this.floats, start);
  }

  divide(grid: number, cell: number, child: number): void {
    this.shorts[(grid * GRID_BYTES + GRID_CHILDREN_OFFSET) / 2 + cell] = child;
  }
}
