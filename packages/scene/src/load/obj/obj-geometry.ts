import { BufferAttribute, BufferGeometry, Float32BufferAttribute, Uint32BufferAttribute, Vector3 } from 'three';
import { memo } from '../../flatten/objects.js';
import { areaNormal, pointsOf, triangulate } from '../polygons.js';
import { fullLevelOf, linearColors } from '../vertices.js';

/** Indices from 0, or −1 for none. */
export interface Corner {
  position: number;
  uv: number;
  normal: number;
}

/** Turns faces whose corners index positions, UVs and normals separately into one indexed geometry. */
export class ObjGeometry {
  readonly positions: number[] = [];
  /** As the file gives them, and NaN for a position without. Stops at the last position that has one. */
  readonly colors: number[] = [];
  readonly uvs: number[] = [];
  readonly normals: number[] = [];
  /** Vertex indices by material name. */
  readonly triangles = new Map<string, number[]>();

  /** Each vertex is a distinct corner. Those at one position form a list, from `newestAt` through `older`. */
  private readonly vertices: (Corner & { older: number })[] = [];
  private readonly newestAt: number[] = [];
  /** Normals that the file leaves to us, by smoothing group and position. Corners number them −2, −3 and so on. */
  private readonly smoothedAt = new Map<string, Map<number, number>>();
  private readonly smoothed: Vector3[] = [];
  private bareVertices?: Record<string, BufferAttribute>;

  setColor(position: number, rgb: readonly number[]): void {
    while (this.colors.length < 3 * position) this.colors.push(Number.NaN);
    for (let i = 0; i < 3; i++) this.colors[3 * position + i] = rgb[i];
  }

  addFace(corners: Corner[], material: string, smoothingGroup: string | undefined): void {
    const positions = corners.map(({ position }) => position);
    if (smoothingGroup && corners[0].normal < 0) {
      const normal = areaNormal(pointsOf(positions, this.positions));
      const group = memo(this.smoothedAt, smoothingGroup, () => new Map<number, number>());
      for (const corner of corners) {
        const index = memo(group, corner.position, () => this.smoothed.push(new Vector3()) - 1);
        this.smoothed[index].add(normal);
        corner.normal = -2 - index;
      }
    }
    const triangles = memo(this.triangles, material, () => []);
    for (const corner of triangulate(positions, this.positions)) triangles.push(this.vertexFor(corners[corner]));
  }

  /** Its groups are in the order of `triangles`. */
  build(): BufferGeometry {
    const geometry = new BufferGeometry();
    const add = (name: string, size: number, component: (corner: Corner, i: number) => number): void => {
      const attribute = new Float32BufferAttribute(size * this.vertices.length, size);
      this.vertices.forEach((corner, vertex) => {
        for (let i = 0; i < size; i++) attribute.array[size * vertex + i] = component(corner, i);
      });
      geometry.setAttribute(name, attribute);
    };
    for (const normal of this.smoothed) normal.normalize();
    add('position', 3, ({ position }, i) => this.positions[3 * position + i]);
    const colors = linearColors(this.colors, fullLevelOf(this.colors));
    if (colors.length > 0) add('color', 3, ({ position }, i) => colors[3 * position + i] ?? 1);
    if (this.uvs.length > 0) add('uv', 2, ({ uv }, i) => (uv < 0 ? 0 : this.uvs[2 * uv + i]));
    if (this.normals.length + this.smoothed.length > 0) {
      // A zero normal means a flat face.
      add('normal', 3, ({ normal }, i) =>
        normal >= 0 ? this.normals[3 * normal + i] : (this.smoothed[-2 - normal]?.getComponent(i) ?? 0),
      );
    }
    const runs = [...this.triangles.values()];
    const index = new Uint32BufferAttribute(
      runs.reduce((sum, run) => sum + run.length, 0),
      1,
    );
    let start = 0;
    for (const run of runs) {
      index.set(run, start);
      geometry.addGroup(start, run.length, geometry.groups.length);
      start += run.length;
    }
    return geometry.setIndex(index);
  }

  /** The positions with their colours, for lines and points: those that `indices` lists, or all. */
  vertexGeometry(indices?: number[]): BufferGeometry {
    if (!this.bareVertices) {
      this.bareVertices = { position: new Float32BufferAttribute(this.positions, 3) };
      if (this.colors.length > 0) {
        const colors = new Float32Array(this.positions.length).fill(1);
        colors.set(linearColors(this.colors, fullLevelOf(this.colors)));
        this.bareVertices.color = new BufferAttribute(colors, 3);
      }
    }
    const geometry = new BufferGeometry().setIndex(indices ? new Uint32BufferAttribute(indices, 1) : null);
    Object.assign(geometry.attributes, this.bareVertices);
    return geometry;
  }

  private vertexFor({ position, uv, normal }: Corner): number {
    while (this.newestAt.length <= position) this.newestAt.push(-1);
    const newest = this.newestAt[position];
    // The search gives up early, since a flat-shaded cone's tip has a different normal in every face.
    for (let vertex = newest, tries = 0; vertex >= 0 && tries < 8; vertex = this.vertices[vertex].older, tries++) {
      if (this.vertices[vertex].uv === uv && this.vertices[vertex].normal === normal) return vertex;
    }
    this.newestAt[position] = this.vertices.push({ position, uv, normal, older: newest }) - 1;
    return this.newestAt[position];
  }
}
