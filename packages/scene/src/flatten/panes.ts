// Finds the pieces of a mesh that are panes: thin solids between parallel faces, which light leaves as it came.
import { Matrix3, type Matrix4, Triangle, Vector3 } from 'three';
import type { FlatMesh } from '../flat-scene.js';
import { memo } from './objects.js';

/** Normals within about a quarter of a degree are parallel. */
const PARALLEL_COSINE = 0.99999;
/** A triangle whose vertex normals stray by more than about a degree is part of a curved surface. */
const FLAT_COSINE = 0.9998;
/** Points this close, relative to a face's size, are in one plane. */
const PLANE_TOLERANCE = 1e-4;
/** A mesh with less of its area in flat faces is not searched, which spares large scans the work. */
const MIN_FLAT_SHARE = 0.02;
/** Nor is one of more triangles. */
const MAX_TRIANGLES = 200_000;
/** Only a piece's largest faces are considered. */
const MAX_FACES = 64;
/** A pane is at most this thick, relative to the square root of its face's area. */
const MAX_THICKNESS = 0.3;
/** The room between a pane's faces is its volume to within this factor. A rod has twice as much, and a prism none. */
const VOLUME_TOLERANCE = 1.25;

interface Face {
  normal: Vector3;
  point: Vector3;
  area: number;
}

/** Triangles that are joined to one another. */
export interface Piece {
  triangles: number[];
  volume: number;
  area: number;
  /** The flat faces that have a parallel one behind them, and how far behind. */
  walls: (Face & { depth: number })[];
}

/** The mesh's pieces. One that cannot hold a pane is left whole. */
export function piecesOf(mesh: FlatMesh): Piece[] {
  const triangles = Array.from({ length: mesh.indices.length / 3 }, (_, triangle) => triangle);
  const { flatFaces, ...whole } = measure(mesh, triangles);
  if (sum(flatFaces.map(({ area }) => area)) < MIN_FLAT_SHARE * whole.area) return [{ ...whole, walls: [] }];
  return connected(mesh).map((joined) => {
    const { flatFaces, ...piece } = measure(mesh, joined);
    return { ...piece, walls: wallsOf(merged(flatFaces)) };
  });
}

/** The thickness in the world of a piece that its transform makes a pane. A cube may be scaled into one. */
export function paneThickness({ walls, volume }: Piece, toWorld: Matrix4): number | undefined {
  if (walls.length === 0) return undefined;
  const normalMatrix = new Matrix3().getNormalMatrix(toWorld);
  const volumeScale = Math.abs(toWorld.determinant());
  let [room, faceArea] = [0, 0];
  for (const wall of walls) {
    const squeeze = wall.normal.clone().applyMatrix3(normalMatrix).length();
    const [area, depth] = [wall.area * volumeScale * squeeze, wall.depth / squeeze];
    if (!(depth <= MAX_THICKNESS * Math.sqrt(area))) continue;
    room += (area * depth) / 2;
    faceArea += area / 2;
  }
  const share = room / (volume * volumeScale);
  return share > 1 / VOLUME_TOLERANCE && share < VOLUME_TOLERANCE ? room / faceArea : undefined;
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

function measure(mesh: FlatMesh, triangles: number[]): Omit<Piece, 'walls'> & { flatFaces: Face[] } {
  const { positions, indices, normals } = mesh;
  const origin = new Vector3().fromArray(positions, 3 * indices[3 * triangles[0]]);
  const [corners, normal, given] = [new Triangle(), new Vector3(), new Vector3()];
  const measured = { triangles, volume: 0, area: 0, flatFaces: [] as Face[] };
  const bends = (at: number): boolean =>
    normals !== undefined &&
    Math.abs(
      given
        .fromArray(normals, 3 * indices[at])
        .normalize()
        .dot(normal),
    ) < FLAT_COSINE;
  for (const triangle of triangles) {
    const at = 3 * triangle;
    corners.a.fromArray(positions, 3 * indices[at]).sub(origin);
    corners.b.fromArray(positions, 3 * indices[at + 1]).sub(origin);
    corners.c.fromArray(positions, 3 * indices[at + 2]).sub(origin);
    const area = corners.getArea();
    measured.area += area;
    measured.volume += (area * corners.getNormal(normal).dot(corners.a)) / 3;
    if (area === 0 || triangles.length > MAX_TRIANGLES || bends(at) || bends(at + 1) || bends(at + 2)) continue;
    measured.flatFaces.push({ normal: normal.clone(), point: corners.a.clone(), area });
  }
  return measured;
}

/** By union-find. Vertices at one place are one, as files split them at every hard edge. */
function connected({ positions, indices }: FlatMesh): number[][] {
  const firstAt = new Map<string, number>();
  const parents = Uint32Array.from({ length: positions.length / 3 }, (_, vertex) =>
    memo(firstAt, `${positions[3 * vertex]} ${positions[3 * vertex + 1]} ${positions[3 * vertex + 2]}`, () => vertex),
  );
  const rootOf = (vertex: number): number => {
    let root = vertex;
    for (; parents[root] !== root; root = parents[root]) parents[root] = parents[parents[root]];
    return root;
  };
  for (let at = 0; at < indices.length; at++) parents[rootOf(indices[at])] = rootOf(indices[at - (at % 3)]);
  const pieces = new Map<number, number[]>();
  for (let at = 0; at < indices.length; at += 3) memo(pieces, rootOf(indices[at]), () => []).push(at / 3);
  return [...pieces.values()];
}

/** One face for all the triangles of each plane. */
function merged(triangles: Face[]): Face[] {
  const faces: Face[] = [];
  for (const triangle of triangles.sort((a, b) => b.area - a.area)) {
    const face = faces.find(
      (face) =>
        face.normal.dot(triangle.normal) > PARALLEL_COSINE &&
        Math.abs(depthBehind(face, triangle)) < PLANE_TOLERANCE * Math.sqrt(face.area),
    );
    if (face) face.area += triangle.area;
    else if (faces.length < MAX_FACES) faces.push(triangle);
  }
  return faces;
}

function depthBehind({ normal, point }: Face, other: Face): number {
  return normal.dot(point) - normal.dot(other.point);
}

function wallsOf(faces: Face[]): Piece['walls'] {
  return faces.flatMap((face) => {
    const opposite = faces.filter(({ normal }) => normal.dot(face.normal) < -PARALLEL_COSINE);
    const depths = opposite.map((other) => depthBehind(face, other)).filter((depth) => depth > 0);
    return depths.length > 0 ? [{ ...face, depth: Math.min(...depths) }] : [];
  });
}
