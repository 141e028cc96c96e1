// Small models in each of the forms that can be streamed.
import { gltf } from './support.js';

export const CELLS = 24;
const SIDE = CELLS + 1;

/** The points of a bumpy grid, in no order. Each has x, y and z, a normal, and a colour from 0 to 255. */
export const VERTICES = Array.from({ length: SIDE * SIDE }, (_, number) => {
  const point = (number * 7) % (SIDE * SIDE);
  const [x, z] = [point % SIDE, Math.floor(point / SIDE)];
  const position = [x, Math.fround(Math.sin(x) * Math.cos(z)), z];
  return { point, position, normal: [x / 32, 1, z / 32], color: [10 * x, 10 * z, 7] };
});
const numberOf = new Map(VERTICES.map(({ point }, number) => [point, number]));

/** Its cells, in no order. */
export const QUADS = Array.from({ length: CELLS * CELLS }, (_, number) => {
  const cell = (number * 101) % (CELLS * CELLS);
  const first = cell + Math.floor(cell / CELLS);
  return [first, first + SIDE, first + SIDE + 1, first + 1].map((point) => numberOf.get(point));
});
export const TRIANGLES = QUADS.flatMap(([a, b, c, d]) => [
  [a, b, c],
  [a, c, d],
]);

const WRITERS = { uchar: ['Uint8', 1], int: ['Int32', 4], float: ['Float32', 4], double: ['Float64', 8] };

/** `elements` is `{ name: [properties, rows] }`, in which a list is an array within its row. */
export function ply(elements, { format = 'binary_little_endian', comments = [], lineEnd = '\n' } = {}) {
  const header = ['ply', `format ${format} 1.0`, ...comments.map((text) => `comment ${text}`)];
  const body = [];
  const put = (type, value) => {
    const [name, size] = WRITERS[type];
    const bytes = Buffer.alloc(size);
    new DataView(bytes.buffer)[`set${name}`](0, value, format.includes('little'));
    body.push(format === 'ascii' ? Buffer.from(`${value} `) : bytes);
  };
  for (const [name, [properties, rows]] of Object.entries(elements)) {
    header.push(`element ${name} ${rows.length}`, ...properties.map((property) => `property ${property}`));
    for (const row of rows) {
      row.forEach((value, column) => {
        const words = properties[column].split(' ');
        if (Array.isArray(value)) put(words[1], value.length);
        for (const item of [value].flat()) put(words.at(-2), item);
      });
    }
  }
  return Buffer.concat([Buffer.from([...header, 'end_header', ''].join(lineEnd)), ...body]);
}

export const named = (type, names) => names.split(' ').map((name) => `${type} ${name}`);
export const INDICES = 'list uchar int vertex_indices';
export const POSITIONS = [named('float', 'x y z'), VERTICES.map(({ position }) => position)];
export const FACES = [[INDICES], TRIANGLES.map((corners) => [corners])];

/** `wordOf` gives each facet's colour. */
export function stl(wordOf = () => 0) {
  const bytes = Buffer.alloc(84 + 50 * TRIANGLES.length);
  bytes.writeUInt32LE(TRIANGLES.length, 80);
  TRIANGLES.forEach((corners, facet) => {
    const values = corners.flatMap((vertex) => VERTICES[vertex].position);
    for (const [i, value] of values.entries()) bytes.writeFloatLE(value, 84 + 50 * facet + 12 + 4 * i);
    bytes.writeUInt16LE(wordOf(facet), 84 + 50 * facet + 48);
  });
  return bytes;
}

/** The grid as two primitives that share their vertices, on two nodes, and a small triangle. */
export function gridGltf(edit = () => {}) {
  return gltf((json, { add }) => {
    const column = (name, type) =>
      add(
        VERTICES.flatMap((vertex) => vertex[name]),
        type,
      );
    const levels = Uint8Array.from(VERTICES.flatMap(({ color }) => [...color, 255]));
    const attributes = {
      POSITION: column('position', 'VEC3'),
      NORMAL: column('normal', 'VEC3'),
      COLOR_0: add(levels, 'VEC4', { normalized: true }),
    };
    const halves = [TRIANGLES.slice(0, 500), TRIANGLES.slice(500)];
    const primitives = halves.map((half, material) => ({
      attributes,
      material,
      indices: add(Uint16Array.from(half.flat()), 'SCALAR'),
    }));
    json.materials = [{ name: 'first' }, { name: 'second' }];
    json.meshes.push({ primitives });
    json.nodes.push({ mesh: 1 }, { mesh: 1, translation: [0, 9, 0], rotation: [0.6, 0, 0, 0.8] });
    json.scenes[0].nodes.push(1, 2);
    edit(json);
  });
}
