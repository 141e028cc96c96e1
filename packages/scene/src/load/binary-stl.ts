import { BufferAttribute, BufferGeometry } from 'three';
import { linearToSrgb } from '../color.js';
import { malformed } from '../errors.js';
import { obtainPieces } from '../stream/piece-file.js';
import type { PieceRecord, PieceWriter } from '../stream/piece-writer.js';
import { streamedGeometry } from '../stream/streamed-geometry.js';
import type { Streaming } from '../stream/streaming.js';
import type { Attributes, TriangleChunk } from '../stream/triangle-chunk.js';
import { readWhole } from './input-files.js';
import { PLAIN_GREY } from './polygons.js';
import type { SceneFile } from './scene-file.js';
import { STL_HEADER_BYTES as HEADER_BYTES, STL_TRIANGLE_BYTES as TRIANGLE_BYTES } from './stl-layout.js';
import { linearColors } from './vertices.js';

const NORMAL_BYTES = 12;
const COLOR_OFFSET = 48;
const COLOR_FLAG = 0x8000;
const MAX_COLOR_LEVEL = 31;
const MAGICS_COLOR = 'COLOR=';
/** A triangle's corners in a piece, and in scratch. */
const CUT_BYTES = 72;
const FACETS_AT_ONCE = 2 ** 18;

export async function readBinaryStl(file: SceneFile): Promise<BufferGeometry> {
  const { path, bytes: start, source, streaming, warn } = file;
  if (source.size < HEADER_BYTES) throw malformed(path, 'the file is truncated inside its header');
  const held = Math.floor((source.size - HEADER_BYTES) / TRIANGLE_BYTES);
  // A program that writes to a stream cannot go back for the count.
  const count = start.readUInt32LE(HEADER_BYTES - 4) || held;
  if (count > held) {
    const problem = `its count of ${count} triangles needs ${HEADER_BYTES + count * TRIANGLE_BYTES} bytes, not ${source.size}`;
    throw malformed(path, `${problem}: it is wrong, or the file is truncated`);
  }
  if (count === 0) throw malformed(path, 'it has no triangles');
  for (const facets of facetsOf(file, count, held)) {
    if (facets.some(Boolean)) {
      warn(
        `${path}: its count is ${count} triangles, and what follows them, room for ${held - count} more, is left out`,
      );
      break;
    }
  }
  if (streaming && count > streaming.sizes.triangles) return stream(file, streaming, count);

  const facets = readWhole(path, source).subarray(HEADER_BYTES, HEADER_BYTES + count * TRIANGLE_BYTES);
  const geometry = new BufferGeometry();
  for (const [name, { values, size }] of Object.entries(new Facets(start).chunkOf(facets).corners)) {
    geometry.setAttribute(name, new BufferAttribute(values, size));
  }
  return geometry;
}

async function stream(scene: SceneFile, streaming: Streaming, count: number): Promise<BufferGeometry> {
  const { path, bytes, source, warn } = scene;
  const reader = new Facets(bytes);
  function* chunks(size: number): Generator<TriangleChunk> {
    for (const facets of facetsOf(scene, 0, count, size)) yield reader.chunkOf(facets);
  }
  const needs = { triangles: count, diskBytes: count * CUT_BYTES, memoryBytes: 0 };
  const cut = (writer: PieceWriter): PieceRecord[] => writer.addMesh('', { vertices: {}, chunks });
  const { file, contents } = await obtainPieces(
    streaming,
    { path, key: ['stl', await source.identity()], needs, cut },
    warn,
  );
  return streamedGeometry(file, contents);
}

function* facetsOf({ source }: SceneFile, first: number, end: number, size = FACETS_AT_ONCE): Generator<Buffer> {
  for (let facet = first; facet < end; facet += size) {
    yield source.read(HEADER_BYTES + facet * TRIANGLE_BYTES, Math.min(size, end - facet) * TRIANGLE_BYTES);
  }
}

/**
 * Each facet has a 15-bit colour and a flag. VisCAM and SolidView put blue lowest, and set the flag on a coloured facet.
 * Magics, whose header gives the part's own colour, puts red lowest and clears the flag.
 */
class Facets {
  private readonly isMagics: boolean;
  private readonly fallback: number[];
  /** As far as the file has been read. */
  private hasColors: boolean;

  constructor(header: Buffer) {
    const mark = header.subarray(0, HEADER_BYTES - 4).indexOf(MAGICS_COLOR);
    this.isMagics = this.hasColors = mark >= 0;
    this.fallback = [0, 1, 2].map((channel) =>
      mark >= 0 ? header[mark + MAGICS_COLOR.length + channel] / 255 : linearToSrgb(PLAIN_GREY),
    );
  }

  chunkOf(facets: Buffer): TriangleChunk {
    const count = facets.length / TRIANGLE_BYTES;
    const view = new DataView(facets.buffer, facets.byteOffset, facets.length);
    const positions = new Float32Array(9 * count);
    for (let facet = 0, at = 0; facet < count; facet++, at += TRIANGLE_BYTES) {
      for (let i = 0; i < 9; i++) positions[9 * facet + i] = view.getFloat32(at + NORMAL_BYTES + 4 * i, true);
      if (view.getUint16(at + COLOR_OFFSET, true) > COLOR_FLAG) this.hasColors = true;
    }
    const corners: Attributes = { position: { values: positions, size: 3 } };
    if (this.hasColors) corners.color = { values: this.colorsOf(view, count), size: 3 };
    return { count, corners };
  }

  private colorsOf(view: DataView, count: number): Float32Array {
    const { isMagics, fallback } = this;
    const levels = Float32Array.from({ length: MAX_COLOR_LEVEL + 1 }, (_, level) => level / MAX_COLOR_LEVEL);
    const [linear, plain] = [levels, Float32Array.from(fallback)].map((values) => linearColors(values, 1));
    const colors = new Float32Array(9 * count);
    for (let facet = 0; facet < count; facet++) {
      const word = view.getUint16(facet * TRIANGLE_BYTES + COLOR_OFFSET, true);
      const isColored = isMagics ? word < COLOR_FLAG : word >= COLOR_FLAG;
      for (let i = 0; i < 9; i++) {
        const shift = 5 * (isMagics ? i % 3 : 2 - (i % 3));
        colors[9 * facet + i] = isColored ? linear[(word >> shift) & MAX_COLOR_LEVEL] : plain[i % 3];
      }
    }
    return colors;
  }
}
