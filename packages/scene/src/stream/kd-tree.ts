const LEAF = -1;

/** Divides space into cells that hold about equal shares of some sample points. */
export class KdTree {
  cellCount = 0;
  // By node, depth first. A leaf's `links` entry is its cell, and any other's is its upper child.
  private readonly axes: number[] = [];
  private readonly planes: number[] = [];
  private readonly links: number[] = [];

  constructor(
    samples: number[][],
    private readonly maxCellSamples: number,
  ) {
    this.divide(samples);
  }

  /** The cell of each packed point, or `cellCount` for one that is not finite. */
  cellsOf(points: Float32Array): Uint32Array {
    const { axes, planes, links } = this;
    const cells = new Uint32Array(points.length / 3);
    for (let i = 0, at = 0; i < cells.length; i++, at += 3) {
      let node = 0;
      while (axes[node] !== LEAF) node = points[at + axes[node]] < planes[node] ? node + 1 : links[node];
      cells[i] = Number.isFinite(points[at] + points[at + 1] + points[at + 2]) ? links[node] : this.cellCount;
    }
    return cells;
  }

  private divide(samples: number[][]): void {
    const split = samples.length > this.maxCellSamples ? medianSplit(samples) : undefined;
    const node = this.axes.push(split?.axis ?? LEAF) - 1;
    this.planes.push(split?.plane ?? 0);
    this.links.push(split ? 0 : this.cellCount++);
    if (!split) return;
    this.divide(samples.filter((point) => point[split.axis] < split.plane));
    this.links[node] = this.axes.length;
    this.divide(samples.filter((point) => point[split.axis] >= split.plane));
  }
}

/** Across the longest axis, with points on both sides. Undefined if the points are all in one place. */
function medianSplit(points: number[][]): { axis: number; plane: number } | undefined {
  const sorted = [0, 1, 2].map((axis) => Float32Array.from(points, (point) => point[axis]).sort());
  const lengths = sorted.map((values) => values[values.length - 1] - values[0]);
  const axis = lengths.indexOf(Math.max(...lengths));
  const plane = sorted[axis].subarray(points.length >> 1).find((value) => value > sorted[axis][0]);
  return plane === undefined ? undefined : { axis, plane };
}
