import { type BufferGeometry, Mesh } from 'three';
import { malformed } from '../errors.js';
import type { FlatMesh } from '../flat-scene.js';
import type { WarningListener } from '../options.js';
import { StreamedPositions } from '../stream/streamed-geometry.js';
import { label } from '../warnings.js';
import { type Attribute, allFinite, finiteOrZero, floatsOf, gatherVertices, versionOf } from './attributes.js';
import { type Deformation, morph, skin } from './deformation.js';
import { FrameCache } from './frame-cache.js';
import { compact, EVERYTHING, finiteTriangles, indicesOf, type Range, reversed, spanOf } from './triangles.js';

/** What a material needs of a mesh. Anything else is left out, and costs no memory. */
export interface MeshNeeds {
  normals: boolean;
  tangents: boolean;
  colors: boolean;
  /** One more than the highest UV set that a texture reads. */
  uvSets: number;
  /** Whether the material draws the back faces only, which then become the front. */
  insideOut: boolean;
}

/** The part of a mesh that one material covers. */
export interface MeshPart {
  mesh: Mesh;
  ranges: readonly Range[];
  needs: MeshNeeds;
  deformation?: Deformation;
}

const UV_NAMES = ['uv', 'uv1', 'uv2', 'uv3'];
const uvName = (set: number): string => UV_NAMES[set] ?? `texcoord_${set}`;

/** Turns parts of three.js meshes into flat meshes, once for as long as nothing about them changes. */
export class Meshes {
  private readonly cache = new FrameCache<FlatMesh[]>();
  /** Shared by the parts of a mesh, within one frame. */
  private attributes = new FrameCache<Float32Array>();

  /** `mayShare` lets flat meshes use the geometry's own arrays, which is safe unless someone writes to them later. */
  constructor(
    private readonly sceneName: string,
    private readonly mayShare: boolean,
    private readonly warn: WarningListener,
  ) {}

  /** None if the part has no triangles, and many if its geometry is streamed. */
  flatten(part: MeshPart): FlatMesh[] {
    const { mesh, ranges, needs, deformation } = part;
    const runs = [mesh.geometry.drawRange, ...ranges].flatMap(({ start, count }) => [start, count]);
    const [owner, inputs] = identify(mesh, deformation);
    return this.cache.get(owner, [...runs, ...Object.values(needs), ...inputs], () => this.piecesOf(part));
  }

  endFrame(): void {
    this.cache.endFrame();
    this.attributes = new FrameCache();
  }

  private piecesOf(part: MeshPart): FlatMesh[] {
    const { mesh, ranges, needs } = part;
    const { position } = mesh.geometry.attributes;
    if (!(position instanceof StreamedPositions)) return [this.build(part) ?? []].flat();
    // The ranges of a streamed geometry count its groups.
    const isDrawn = (group: number): boolean =>
      ranges.some(({ start, count }) => group >= start && group < start + count);
    return position.flatMeshes(isDrawn, needs, (geometry) => {
      const piece = { mesh: new Mesh(geometry, mesh.material), ranges: [EVERYTHING], needs };
      return new Meshes(this.sceneName, true, this.warn).build(piece) as FlatMesh;
    });
  }

  private build(part: MeshPart): FlatMesh | undefined {
    const { mesh, ranges, needs } = part;
    const { attributes } = mesh.geometry;
    if (!attributes.position) return undefined;
    let indices = indicesOf(mesh.geometry, ranges, this.mayShare);
    if (indices.length === 0) return undefined;
    const vertexCount = attributes.position.count;
    const { lowest, highest } = spanOf(indices);
    if (highest >= vertexCount) {
      const problem = `has the index ${highest}, which is out of range: it has ${vertexCount} vertices`;
      throw malformed(this.sceneName, `${label('mesh', mesh)} ${problem}`);
    }

    // One part of a large geometry must not carry the vertices of all the others.
    let vertices: Uint32Array | undefined;
    const drawn = indices;
    if (Math.min(highest - lowest + 1, indices.length) < vertexCount) ({ indices, vertices } = compact(drawn));
    const read = (name: string, size: number): Float32Array => {
      const values = this.read(part, name, size);
      return vertices ? gatherVertices(values, size, vertices) : values;
    };
    const has = (name: string): boolean => attributes[name]?.count >= vertexCount;
    const readIf = (wanted: boolean, name: string, size: number): Float32Array | undefined =>
      wanted && has(name) ? finiteOrZero(read(name, size)) : undefined;

    let positions = read('position', 3);
    if (!allFinite(positions)) {
      this.warn(`${label('mesh', mesh)} has vertices that are not finite; their triangles are left out`);
      const sound = finiteTriangles(drawn, this.read(part, 'position', 3));
      if (sound.length === 0) return undefined;
      ({ indices, vertices } = compact(sound));
      positions = read('position', 3);
    }
    const uvs = Array.from({ length: needs.uvSets }, (_, set) => readIf(true, uvName(set), 2));
    const normals = readIf(needs.normals, 'normal', 3);
    return {
      positions,
      indices: needs.insideOut ? reversed(indices) : indices,
      normals: needs.insideOut ? normals?.map((component) => -component) : normals,
      tangents: readIf(needs.tangents, 'tangent', 4),
      uvs: uvs.slice(0, uvs.findLastIndex(Boolean) + 1).map((uv) => uv ?? new Float32Array((positions.length / 3) * 2)),
      colors: readIf(needs.colors, 'color', 4),
    };
  }

  /** One attribute of the whole geometry, morphed and skinned. */
  private read({ mesh, deformation }: MeshPart, name: string, size: number): Float32Array {
    const { geometry } = mesh;
    const [owner, inputs] = identify(mesh, deformation);
    return this.attributes.get(owner, [name, ...inputs], () => {
      // Colours without alpha are opaque, and tangents without a sign are right-handed.
      const values = floatsOf(geometry.attributes[name], size, this.mayShare && !deformation, size === 4 ? 1 : 0);
      if (deformation) morph(values, size, geometry, name, deformation.morphWeights);
      if (deformation?.joints.length && ['position', 'normal', 'tangent'].includes(name)) {
        skin(values, size, name === 'position' ? 1 : 0, geometry, deformation.joints);
      }
      return values.subarray(0, geometry.attributes.position.count * size);
    });
  }
}

/** The cache key of a mesh's vertices. Meshes that share a geometry share them too, unless they are deformed. */
function identify(mesh: Mesh, deformation: Deformation | undefined): [owner: object, inputs: unknown[]] {
  const inputs = versionsOf(mesh.geometry);
  return deformation
    ? [mesh, [...inputs, ...deformation.morphWeights, ...deformation.joints]]
    : [mesh.geometry, inputs];
}

function versionsOf({ attributes, index }: BufferGeometry): unknown[] {
  const all: Attribute[] = [...Object.values(attributes), ...(index ? [index] : [])];
  return all.flatMap((attribute) => [attribute, versionOf(attribute)]);
}
