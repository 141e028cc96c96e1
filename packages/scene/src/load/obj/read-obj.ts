import { Mesh } from 'three';
import { srgbToLinear } from '../../color.js';
import { malformed } from '../../errors.js';
import { checkLimit } from '../../limits.js';
import type { SceneReader } from '../load-scene.js';
import { MAX_CORNERS, plainMaterial } from '../polygons.js';
import { numbersOf, type Statement, statementsOf, wordsOf } from '../statements.js';
import { type Corner, ObjGeometry } from './obj-geometry.js';
import { readLibraries } from './read-mtl.js';

const UNDRAWN: Record<string, string> = {
  l: 'lines',
  p: 'points',
  curv: 'free-form curves',
  surf: 'free-form surfaces',
};

/** three's OBJLoader fills in concave faces, drops an object that has one loose edge, and checks no index. */
export const read: SceneReader = async ({ path, bytes, warn }) => {
  const geometry = new ObjGeometry();
  const libraries: string[] = [];
  let material = '';
  let smoothingGroup: string | undefined;

  for (const statement of statementsOf(path, bytes)) {
    const { keyword, text } = statement;
    if (keyword === 'v') {
      const [x, y, z, ...color] = numbersOf(path, statement, 3);
      while (color.length >= 3 && geometry.colors.length < geometry.positions.length) geometry.colors.push(1);
      if (color.length >= 3) geometry.colors.push(...color.slice(0, 3).map(srgbToLinear));
      geometry.positions.push(x, y, z);
    } else if (keyword === 'vt') {
      const [u, v = 0] = numbersOf(path, statement, 1);
      geometry.uvs.push(u, v);
    } else if (keyword === 'vn') {
      const [x, y, z] = numbersOf(path, statement, 3);
      geometry.normals.push(x, y, z);
    } else if (keyword === 'f') geometry.addFace(cornersOf(path, statement, geometry), material, smoothingGroup);
    else if (keyword === 'usemtl') material = text;
    else if (keyword === 'mtllib') libraries.push(text);
    else if (keyword === 's') smoothingGroup = /^(0|off)\b/i.test(text) ? undefined : text;
    else if (Object.hasOwn(UNDRAWN, keyword)) warn(`${path}: ${UNDRAWN[keyword]} cannot be drawn`);
  }
  if (geometry.triangles.size === 0)
    throw malformed(path, 'it has no faces, so it is not an OBJ model or is truncated');

  const findMaterial = readLibraries(path, libraries, warn);
  const vertexColors = geometry.colors.length > 0;
  const materials = [...geometry.triangles.keys()].map((name) =>
    Object.assign(findMaterial(name) ?? plainMaterial(vertexColors), { vertexColors }),
  );
  return { scene: new Mesh(geometry.build(), materials) };
};

function cornersOf(path: string, statement: Statement, { positions, uvs, normals }: ObjGeometry): Corner[] {
  const place = (): string => `${path}:${statement.line}`;
  const words = wordsOf(statement);
  if (words.length < 3) throw malformed(place(), 'a face has fewer than 3 corners');
  if (words.length > MAX_CORNERS)
    checkLimit(`${place()}: a face`, words.length, 'corners', MAX_CORNERS, 'Triangulate it');

  return words.map((word) => {
    // Slicing is several times faster than `split`, and this runs for every corner.
    const first = nextSlash(word, 0);
    const second = nextSlash(word, first + 1);
    const [uv, normal] = [word.slice(first + 1, second), word.slice(second + 1)];
    // Some exporters number UVs and normals that they never wrote.
    return {
      position: resolve(word.slice(0, first), positions.length / 3, 'vertex', place),
      uv: uv && uvs.length > 0 ? resolve(uv, uvs.length / 2, 'UV', place) : -1,
      normal: normal && normals.length > 0 ? resolve(normal, normals.length / 3, 'normal', place) : -1,
    };
  });
}

function nextSlash(word: string, from: number): number {
  const at = word.indexOf('/', from);
  return at < 0 ? word.length : at;
}

/** Indices count from 1, or back from the latest if they are negative. */
function resolve(word: string, count: number, kind: string, place: () => string): number {
  const given = Number(word);
  const index = given < 0 ? count + given : given - 1;
  if (Number.isInteger(index) && index >= 0 && index < count) return index;
  throw malformed(place(), `the ${kind} index "${word}" is out of range: there are ${count} so far`);
}
