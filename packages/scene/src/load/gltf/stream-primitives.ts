import type { GLTF } from '@gltf-transform/core';
import type { BufferAttribute, BufferGeometry } from 'three';
import { malformed } from '../../errors.js';
import { floatsOf } from '../../flatten/attributes.js';
import { sequence, spanOf } from '../../flatten/triangles.js';
import { obtainPieces } from '../../stream/piece-file.js';
import type { PieceRecord, PieceWriter } from '../../stream/piece-writer.js';
import { streamedGeometry } from '../../stream/streamed-geometry.js';
import type { Streaming } from '../../stream/streaming.js';
import type { Attributes, TriangleChunk, TriangleSource } from '../../stream/triangle-chunk.js';
import type { SceneFile } from '../scene-file.js';
import { Accessors } from './accessors.js';
import type { BufferViews } from './buffers.js';
import { extensionOf, type GltfDocument, primitivesOf } from './document.js';
import { decodeDraco } from './draco.js';

type Primitive = GLTF.IMeshPrimitive;

const TRIANGLES = 4;
/** A primitive with less than this share of a piece's triangles takes less memory than its record would. */
const MIN_PIECE_SHARE = 1 / 256;
/** The attributes that are drawn, with three's name for each and the floats that it has. */
const ATTRIBUTES: Record<string, [name: string, size: number]> = {
  POSITION: ['position', 3],
  NORMAL: ['normal', 3],
  TANGENT: ['tangent', 4],
  COLOR_0: ['color', 4],
  TEXCOORD_0: ['uv', 2],
  TEXCOORD_1: ['uv1', 2],
  TEXCOORD_2: ['uv2', 2],
  TEXCOORD_3: ['uv3', 2],
};

/** The geometries of the primitives that are read in pieces, one primitive at a time. There are none in a small scene. */
export async function streamPrimitives(
  { source, streaming, warn }: SceneFile,
  document: GltfDocument,
  views: BufferViews,
): Promise<Map<Primitive, BufferGeometry>> {
  const { path, json } = document;
  const chosen = streaming ? streamable(json, streaming) : [];
  const distinct = new Map(chosen.map((primitive) => [geometryKey(primitive), primitive]));
  const needs = needsOf(json, [...distinct.values()]);
  if (!streaming || needs.triangles <= streaming.sizes.triangles) return new Map();

  const cut = async (writer: PieceWriter): Promise<PieceRecord[][]> => {
    const reader = new PrimitiveReader(document, views);
    const meshes: PieceRecord[][] = [];
    for (const primitive of distinct.values()) {
      meshes.push(writer.addMesh(': a mesh', await views.briefly(() => reader.read(primitive))));
    }
    return meshes;
  };
  const key = ['gltf', await source.identity(), await views.identities(), [...distinct.keys()]];
  const { file, contents } = await obtainPieces(streaming, { path, key, needs, cut }, warn);
  const geometries = new Map(
    [...distinct.keys()].map((name, index) => [name, streamedGeometry(file, contents[index])]),
  );
  return new Map(chosen.map((primitive) => [primitive, geometries.get(geometryKey(primitive)) as BufferGeometry]));
}

const geometryKey = ({ attributes, indices, extensions }: Primitive): string =>
  JSON.stringify([Object.entries(attributes).sort(), indices, extensions?.KHR_draco_mesh_compression]);

function triangleCount({ accessors = [] }: GLTF.IGLTF, { attributes, indices }: Primitive): number {
  return Math.floor((accessors[indices ?? attributes.POSITION]?.count ?? 0) / 3);
}

/** Meshes that bend are made anew for each frame, and those of glass or that glow are analysed whole. */
function streamable(json: GLTF.IGLTF, { sizes }: Streaming): Primitive[] {
  const { materials = [], animations = [] } = json;
  const pointers = animations.flatMap(({ channels }) =>
    channels.map(({ target }) => extensionOf<{ pointer?: string }>(target, 'KHR_animation_pointer')?.pointer),
  );
  const mayChange = new Set(
    pointers.map((pointer) => Number(/^\/materials\/(\d+)\/.*(emissive|transmission)/.exec(pointer ?? '')?.[1])),
  );
  const isPlain = (index: number): boolean => {
    const { emissiveFactor, extensions } = materials[index] ?? {};
    return !(emissiveFactor?.some(Boolean) || extensions?.KHR_materials_transmission || mayChange.has(index));
  };
  return primitivesOf(json).filter((primitive) => {
    const { mode = TRIANGLES, targets, attributes, material = -1 } = primitive;
    const isRigid = !targets?.length && !('JOINTS_0' in attributes);
    const isKnown = 'POSITION' in attributes && !('TEXCOORD_4' in attributes);
    const isLarge = triangleCount(json, primitive) > MIN_PIECE_SHARE * sizes.pieceTriangles;
    return mode === TRIANGLES && isRigid && isKnown && isLarge && isPlain(material);
  });
}

function needsOf(
  json: GLTF.IGLTF,
  primitives: Primitive[],
): { triangles: number; diskBytes: number; memoryBytes: number } {
  const needs = { triangles: 0, diskBytes: 0, memoryBytes: 0 };
  for (const primitive of primitives) {
    const triangles = triangleCount(json, primitive);
    const vertices = json.accessors?.[primitive.attributes.POSITION]?.count ?? 0;
    const vertexBytes = Object.keys(primitive.attributes).reduce(
      (sum, name) => sum + 4 * (ATTRIBUTES[name]?.[1] ?? 0),
      0,
    );
    needs.triangles += triangles;
    needs.diskBytes += 12 * triangles + Math.min(vertices, 3 * triangles) * vertexBytes;
    // As the file holds them, and as floats.
    needs.memoryBytes = Math.max(needs.memoryBytes, 12 * triangles + 2 * vertices * vertexBytes);
  }
  return needs;
}

class PrimitiveReader {
  private readonly accessors: Accessors;
  /** Of the last primitive, by accessor: the primitives of a mesh often share their vertices. */
  private floats = new Map<number, Float32Array>();

  constructor(
    private readonly document: GltfDocument,
    private readonly views: BufferViews,
  ) {
    this.accessors = new Accessors(document, views);
  }

  async read(original: Primitive): Promise<TriangleSource> {
    const primitive = structuredClone(original);
    const decoded = await decodeDraco(this.document.json, this.views, [primitive]);
    const attributeOf = async (index: number): Promise<BufferAttribute> =>
      decoded.get(index) ?? this.accessors.read(index);
    const used = Object.values(primitive.attributes);
    this.floats = new Map([...this.floats].filter(([index]) => used.includes(index)));
    const vertices: Attributes = {};
    for (const [semantic, [name, size]] of Object.entries(ATTRIBUTES)) {
      const index = primitive.attributes[semantic];
      if (index === undefined) continue;
      // Colours without alpha are opaque, and tangents without a sign are right-handed.
      const values = this.floats.get(index) ?? floatsOf(await attributeOf(index), size, true, size === 4 ? 1 : 0);
      this.floats.set(index, values);
      if (name === 'position' || values.length / size >= vertices.position.values.length / 3)
        vertices[name] = { values, size };
    }
    const count = vertices.position.values.length / 3;
    const indices = primitive.indices === undefined ? sequence(count) : (await attributeOf(primitive.indices)).array;
    return { vertices, chunks: (size) => this.chunksOf(indices, count, size) };
  }

  private *chunksOf(all: BufferAttribute['array'], vertexCount: number, size: number): Generator<TriangleChunk> {
    const end = all.length - (all.length % 3);
    for (let first = 0; first < end; first += 3 * size) {
      const indices = new Uint32Array(all.subarray(first, Math.min(end, first + 3 * size)));
      const { highest } = spanOf(indices);
      if (highest >= vertexCount) {
        const problem = `has the index ${highest}, which is out of range: it has ${vertexCount} vertices`;
        throw malformed(this.document.path, `a mesh ${problem}`);
      }
      yield { count: indices.length / 3, indices, corners: {} };
    }
  }
}
