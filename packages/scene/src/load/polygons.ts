import { type BufferGeometry, DoubleSide, Mesh, MeshStandardMaterial, ShapeUtils, Vector2, Vector3 } from 'three';

/** Beyond this, a face is not a polygon that anyone drew, and clipping its ears could take minutes. */
export const MAX_CORNERS = 10_000;

export const PLAIN_GREY = 0.6;

/** What formats without materials, or faces without one, are drawn in. None of them promises a winding. */
export function plainMaterial(vertexColors: boolean): MeshStandardMaterial {
  const material = new MeshStandardMaterial({ roughness: 0.5, side: DoubleSide, vertexColors });
  if (!vertexColors) material.color.setScalar(PLAIN_GREY);
  return material;
}

export function plainMesh(geometry: BufferGeometry): Mesh {
  return new Mesh(geometry, plainMaterial(geometry.hasAttribute('color')));
}

/** A polygon's normal, twice as long as its area (Newell's method). */
export function areaNormal(points: readonly Vector3[]): Vector3 {
  const [normal, from, to] = [new Vector3(), new Vector3(), new Vector3()];
  for (let i = 2; i < points.length; i++) {
    normal.add(from.subVectors(points[i - 1], points[0]).cross(to.subVectors(points[i], points[0])));
  }
  return normal;
}

export function pointsOf(vertices: readonly number[], positions: ArrayLike<number>): Vector3[] {
  return vertices.map((vertex) => new Vector3().fromArray(positions, 3 * vertex));
}

const TRIANGLE = [0, 1, 2];
const QUAD = [0, 1, 2, 0, 2, 3];
const [corner, diagonal, firstHalf, secondHalf] = Array.from({ length: 4 }, () => new Vector3());

/** Whether the two triangles of a quad's fan face the same way. It allocates nothing, as a file may have many millions. */
function halvesAgree(vertices: readonly number[], positions: ArrayLike<number>): boolean {
  corner.fromArray(positions, 3 * vertices[0]);
  diagonal.fromArray(positions, 3 * vertices[2]).sub(corner);
  firstHalf
    .fromArray(positions, 3 * vertices[1])
    .sub(corner)
    .cross(diagonal);
  secondHalf
    .fromArray(positions, 3 * vertices[3])
    .sub(corner)
    .cross(diagonal);
  return firstHalf.dot(secondHalf) < 0;
}

/** Splits a polygon, concave or not, into triangles of the same winding. They are given as its corners' numbers. */
export function triangulate(vertices: readonly number[], positions: ArrayLike<number>): readonly number[] {
  if (vertices.length === 3) return TRIANGLE;
  if (vertices.length === 4 && halvesAgree(vertices, positions)) return QUAD;
  const points = pointsOf(vertices, positions);
  const normal = areaNormal(points);
  const turnAt = (a: number, b: number, c: number): number => areaNormal([points[a], points[b], points[c]]).dot(normal);
  const fan = points.slice(2).map((_, i) => [0, i + 1, i + 2]);
  if (!fan.some(([a, b, c]) => turnAt(a, b, c) < 0)) return fan.flat();

  const [x, y, z] = normal.toArray().map(Math.abs);
  const outline = points.map((p) => (x > y && x > z ? new Vector2(p.y, p.z) : new Vector2(p.x, y > z ? p.z : p.y)));
  return ShapeUtils.triangulateShape(outline, []).flatMap(([a, b, c]) => (turnAt(a, b, c) < 0 ? [a, c, b] : [a, b, c]));
}
