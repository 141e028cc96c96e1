// Points and lines have no area, so they are drawn as small solids: an octahedron for a point, a square rod for a line.
import {
  Box3,
  BufferAttribute,
  BufferGeometry,
  type Line,
  Mesh,
  type Points,
  type PointsMaterial,
  Vector3,
} from 'three';
import { checkLimit } from '../limits.js';
import type { WarningListener } from '../options.js';
import { label } from '../warnings.js';
import { floatsOf, gatherVertices, versionOf } from './attributes.js';
import { is } from './objects.js';

/** Radii, as shares of the object's diagonal. A rod is about two pixels wide where the object fills a 1080p picture. */
const MAX_POINT_RADIUS = 0.015;
const ROD_RADIUS = 0.0012;
/** Times the diagonal over the root of their number: points spread over a surface then just close it. */
const POINT_SPREAD = 0.8;
/** three draws a point of size 1 this large in a view of 50°. */
const RADIUS_OF_UNIT_SIZE = 0.23;

/** Each takes eight triangles, and a node holds about thirty million. */
const MAX_SOLIDS = 2_000_000;

const OCTAHEDRON = {
  corners: [1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1],
  indices: [0, 2, 4, 2, 1, 4, 1, 3, 4, 3, 0, 4, 2, 0, 5, 1, 2, 5, 3, 1, 5, 0, 3, 5],
};
/** Four corners about one end, then four about the other. */
const ROD_INDICES = [0, 1, 2, 3].flatMap((side) => [
  side,
  (side + 1) % 4,
  side + 4,
  (side + 1) % 4,
  ((side + 1) % 4) + 4,
  side + 4,
]);

const made = new WeakMap<object, { inputs: unknown[]; geometry: BufferGeometry }>();

/** A mesh that stands for the object, and is posed as its child. */
export function solidOf(object: Points | Line, warn: WarningListener): Mesh {
  const { geometry, material } = object;
  const sources = [geometry.attributes.position, geometry.attributes.color, geometry.index];
  const { size, linewidth } = material as PointsMaterial & { linewidth?: number };
  const inputs = [
    ...sources.flatMap((source) => [source, source && versionOf(source)]),
    ...Object.values(geometry.drawRange),
    size,
    linewidth,
  ];
  let kept = made.get(object);
  if (!kept?.inputs.every((input, index) => input === inputs[index])) {
    kept = { inputs, geometry: geometry.attributes.position ? thicken(object, warn, linewidth) : new BufferGeometry() };
    made.set(object, kept);
  }
  return Object.assign(new Mesh(kept.geometry, [material].flat()[0]), { name: object.name, parent: object });
}

function thicken(object: Points | Line, warn: WarningListener, linewidth = 1): BufferGeometry {
  const { attributes } = object.geometry;
  const positions = floatsOf(attributes.position, 3, true);
  const drawn = drawnVertices(object.geometry);
  const box = new Box3();
  const point = new Vector3();
  for (const vertex of drawn)
    if (Number.isFinite(point.fromArray(positions, 3 * vertex).lengthSq())) box.expandByPoint(point);
  const diagonal = box.getSize(point).length() || 1;
  let solid: Solids;
  if (is<Points>(object, 'isPoints')) {
    const step = Math.ceil(drawn.length / MAX_SOLIDS);
    if (step > 1) warn(`${label('object', object)} has ${drawn.length} points, so only one in ${step} is drawn`);
    const kept = drawn.filter((_, index) => index % step === 0);
    solid = octahedra(positions, kept, pointRadius(object.material as PointsMaterial, diagonal, kept.length));
  } else {
    const ends = segmentEnds(object, drawn);
    checkLimit(label('object', object), ends.length / 2, 'line segments', MAX_SOLIDS, 'Thin it out');
    solid = rods(positions, ends, ROD_RADIUS * linewidth * diagonal);
  }

  const geometry = new BufferGeometry().setIndex(new BufferAttribute(solid.indices, 1));
  geometry.setAttribute('position', new BufferAttribute(solid.positions, 3));
  if (!attributes.color) return geometry;
  const colors = gatherVertices(floatsOf(attributes.color, 4, true, 1), 4, solid.sources);
  return geometry.setAttribute('color', new BufferAttribute(colors, 4));
}

function drawnVertices({ index, attributes, drawRange: { start, count } }: BufferGeometry): Uint32Array {
  const length = Math.max(0, Math.min((index ?? attributes.position).count - start, count));
  return Uint32Array.from({ length }, (_, at) => (index ? index.getX(start + at) : start + at));
}

/** A size in the scene's units is kept. One in pixels, or three's default, says nothing of the model's scale. */
function pointRadius({ size = 1, sizeAttenuation }: PointsMaterial, diagonal: number, count: number): number {
  if (sizeAttenuation && size !== 1) return RADIUS_OF_UNIT_SIZE * size;
  return diagonal * Math.min(MAX_POINT_RADIUS, POINT_SPREAD / Math.sqrt(count));
}

/** Two vertices for each segment. */
function segmentEnds(line: Line, drawn: Uint32Array): Uint32Array {
  if ('isLineSegments' in line) return drawn.subarray(0, drawn.length & ~1);
  const segments = 'isLineLoop' in line ? drawn.length : Math.max(0, drawn.length - 1);
  return Uint32Array.from({ length: 2 * segments }, (_, end) => drawn[((end + 1) >> 1) % drawn.length]);
}

interface Solids {
  positions: Float32Array;
  indices: Uint32Array;
  /** For each vertex, the one that it was made from. */
  sources: Uint32Array;
}

function repeated(pattern: readonly number[], vertices: number, count: number): Uint32Array {
  const indices = new Uint32Array(pattern.length * count);
  for (let at = 0; at < indices.length; at++)
    indices[at] = pattern[at % pattern.length] + vertices * Math.floor(at / pattern.length);
  return indices;
}

function octahedra(centres: Float32Array, drawn: Uint32Array, radius: number): Solids {
  const { corners, indices } = OCTAHEDRON;
  const sources = Uint32Array.from({ length: 6 * drawn.length }, (_, vertex) => drawn[Math.floor(vertex / 6)]);
  const positions = gatherVertices(centres, 3, sources);
  for (let at = 0; at < positions.length; at++) positions[at] += radius * corners[at % corners.length];
  return { positions, sources, indices: repeated(indices, 6, drawn.length) };
}

function rods(points: Float32Array, ends: Uint32Array, radius: number): Solids {
  const sources = Uint32Array.from({ length: 4 * ends.length }, (_, vertex) => ends[vertex >> 2]);
  const positions = gatherVertices(points, 3, sources);
  const [along, across, corner] = [new Vector3(), new Vector3(), new Vector3()];
  for (let first = 0; first < sources.length; first += 8) {
    along
      .fromArray(positions, 3 * (first + 4))
      .sub(corner.fromArray(positions, 3 * first))
      .normalize();
    across
      .set(Number(Math.abs(along.x) < 0.7), Number(Math.abs(along.x) >= 0.7), 0)
      .cross(along)
      .setLength(radius);
    for (let vertex = first; vertex < first + 8; vertex++) {
      corner
        .fromArray(positions, 3 * vertex)
        .add(across)
        .toArray(positions, 3 * vertex);
      across.crossVectors(along, across);
    }
  }
  return { positions, sources, indices: repeated(ROD_INDICES, 8, ends.length / 2) };
}
