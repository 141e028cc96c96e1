import { Group, LineSegments, Mesh, type MeshStandardMaterial, type Object3D, Points } from 'three';
import { malformed } from '../../errors.js';
import { memo } from '../../flatten/objects.js';
import { checkLimit } from '../../limits.js';
import { MAX_CORNERS, plainMaterial } from '../polygons.js';
import type { SceneFile, SceneReader } from '../scene-file.js';
import { LineReader, type Statement, statementsOf, wordsOf } from '../statements.js';
import { recenter } from '../vertices.js';
import { MaterialLibraries } from './material-libraries.js';
import { type Corner, ObjGeometry } from './obj-geometry.js';

const UNDRAWN: Record<string, string> = { curv: 'free-form curves', surf: 'free-form surfaces' };
const MISSING_VERTEX = [Number.NaN, Number.NaN, Number.NaN];

/** three's OBJLoader fills in concave faces, drops an object that has one loose edge, and checks no index. */
export const read: SceneReader = async (file) => {
  const parser = new ObjParser(file);
  for (const statement of statementsOf(file.path, file.bytes)) parser.take(statement);
  return { scene: parser.finish() };
};

class ObjParser {
  private readonly geometry = new ObjGeometry();
  private readonly lines: LineReader;
  private readonly libraries: string[] = [];
  /** Position indices by material name: two for each segment, and one for each point. */
  private readonly segments = new Map<string, number[]>();
  private readonly points = new Map<string, number[]>();
  /** ZBrush's polypaint for the latest vertices: mask, red, green and blue, in eight hexadecimal digits each. */
  private polypaint: string[] = [];
  private material = '';
  private smoothingGroup?: string;
  /** Whether there has been a face, line or point statement, good or bad. */
  private hasElements = false;

  constructor(private readonly file: SceneFile) {
    this.lines = new LineReader(file.path, file.warn);
  }

  /** A bad `v`, `vt` or `vn` line keeps its number, so that the later ones keep theirs. */
  take(statement: Statement): void {
    const { geometry, lines } = this;
    const { keyword, text } = statement;
    if (keyword === 'v') {
      if (this.polypaint.length > 0) this.applyPolypaint();
      const numbers = lines.numbers(statement, 3) ?? MISSING_VERTEX;
      geometry.positions.push(numbers[0], numbers[1], numbers[2]);
      if (numbers.length >= 6) geometry.setColor(geometry.positions.length / 3 - 1, numbers.slice(3, 6));
    } else if (keyword === 'vt') {
      const [u = 0, v = 0] = lines.numbers(statement, 1) ?? [];
      geometry.uvs.push(u, v);
    } else if (keyword === 'vn') {
      const [x = 0, y = 0, z = 0] = lines.numbers(statement, 3) ?? [];
      geometry.normals.push(x, y, z);
    } else if (keyword === 'f') {
      const corners = this.cornersOf(statement, 'face', 3);
      if (corners) geometry.addFace(corners, this.material, this.smoothingGroup);
    } else if (keyword === 'l') {
      const corners = this.cornersOf(statement, 'line', 2) ?? [];
      for (let i = 1; i < corners.length; i++) {
        memo(this.segments, this.material, () => []).push(corners[i - 1].position, corners[i].position);
      }
    } else if (keyword === 'p') {
      for (const { position } of this.cornersOf(statement, 'point', 1) ?? []) {
        memo(this.points, this.material, () => []).push(position);
      }
    } else if (keyword === 'usemtl') this.material = text;
    else if (keyword === 'mtllib') this.libraries.push(text);
    else if (keyword === 's') this.smoothingGroup = /^(0|off)\b/i.test(text) ? undefined : text;
    else if (keyword === '#mrgb') this.polypaint.push(text);
    else if (Object.hasOwn(UNDRAWN, keyword)) this.file.warn(`${this.file.path}: ${UNDRAWN[keyword]} cannot be drawn`);
  }

  finish(): Object3D {
    const { geometry, file, segments, points } = this;
    this.applyPolypaint();
    const isCloud = geometry.triangles.size + segments.size + points.size === 0;
    this.lines.finish({ isEmpty: isCloud && (this.hasElements || !geometry.positions.some(Number.isFinite)) });
    if (geometry.positions.length === 0) throw malformed(file.path, 'it has no vertices, so it is not an OBJ model');
    if (isCloud && geometry.uvs.length > 0) file.warn(`${file.path} has UVs but no faces: it may be truncated`);

    const libraries = new MaterialLibraries(
      file,
      this.libraries,
      [geometry.triangles, segments, points].flatMap((byName) => [...byName.keys()]),
    );
    const vertexColors = geometry.colors.length > 0;
    const materialNamed = (name: string): MeshStandardMaterial =>
      Object.assign(libraries.material(name) ?? plainMaterial(vertexColors), { vertexColors });
    const origin = recenter(geometry.positions);
    const parts: Object3D[] = [];
    if (geometry.triangles.size > 0)
      parts.push(new Mesh(geometry.build(), [...geometry.triangles.keys()].map(materialNamed)));
    for (const [name, indices] of segments)
      parts.push(new LineSegments(geometry.vertexGeometry(indices), materialNamed(name)));
    for (const [name, indices] of points) parts.push(new Points(geometry.vertexGeometry(indices), materialNamed(name)));
    if (isCloud) parts.push(new Points(geometry.vertexGeometry(), materialNamed(this.material)));
    const scene = parts.length === 1 ? parts[0] : parts.reduce((group, part) => group.add(part), new Group());
    scene.position.copy(origin);
    return scene;
  }

  private applyPolypaint(): void {
    const bytes = Buffer.from(this.polypaint.join(''), 'hex');
    const count = bytes.length >> 2;
    const first = this.geometry.positions.length / 3 - count;
    for (let i = Math.max(0, -first); i < count; i++) {
      this.geometry.setColor(
        first + i,
        [1, 2, 3].map((channel) => bytes[4 * i + channel] / 255),
      );
    }
    this.polypaint = [];
  }

  /** Undefined, and the line is rejected, if it has too few corners or an index out of range. */
  private cornersOf(statement: Statement, kind: string, minCorners: number): Corner[] | undefined {
    const { positions, uvs, normals } = this.geometry;
    const words = wordsOf(statement);
    this.hasElements = true;
    if (words.length < minCorners)
      return this.lines.reject(statement, `a ${kind} has fewer than ${minCorners} corners`);
    if (kind === 'face' && words.length > MAX_CORNERS) {
      checkLimit(`${this.file.path}:${statement.line}: a face`, words.length, 'corners', MAX_CORNERS, 'Triangulate it');
    }
    let problem: string | undefined;
    // Indices count from 1, or back from the latest if they are negative.
    const resolve = (word: string, count: number, what: string): number => {
      const given = Number(word);
      const index = given < 0 ? count + given : given - 1;
      // Some exporters write 0 for a UV or a normal that a corner lacks.
      if (Number.isInteger(index) && index < count && (index >= 0 || (word === '0' && what !== 'vertex'))) return index;
      problem ??= `the ${what} index "${word.slice(0, 20)}" is out of range: there are ${count} so far`;
      return -1;
    };
    const corners = words.map((word) => {
      // Slicing is several times faster than `split`, and this runs for every corner.
      const first = nextSlash(word, 0);
      const second = nextSlash(word, first + 1);
      const [uv, normal] = [word.slice(first + 1, second), word.slice(second + 1)];
      // Some exporters number UVs and normals that they never wrote.
      return {
        position: resolve(word.slice(0, first), positions.length / 3, 'vertex'),
        uv: uv && uvs.length > 0 ? resolve(uv, uvs.length / 2, 'UV') : -1,
        normal: normal && normals.length > 0 ? resolve(normal, normals.length / 3, 'normal') : -1,
      };
    });
    return problem ? this.lines.reject(statement, problem) : corners;
  }
}

function nextSlash(word: string, from: number): number {
  const at = word.indexOf('/', from);
  return at < 0 ? word.length : at;
}
