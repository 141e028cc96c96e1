import type { Vector3 } from 'three';
import { malformed } from '../../errors.js';
import type { Attributes, TriangleChunk, TriangleSource } from '../../stream/triangle-chunk.js';
import { recenter } from '../vertices.js';
import { inChunks, isVertexList, PlyChunks, VERTEX_LIST } from './ply-chunks.js';
import type { PlyElement, PlyFile } from './ply-file.js';
import { type PlyTable, readLevels, readTable } from './ply-tables.js';

const ROWS_AT_ONCE = 2 ** 18;

export const elementNamed = ({ elements }: PlyFile, wanted: string): PlyElement | undefined =>
  elements.findLast(({ name, count }) => name === wanted && count > 0);

const lacksVertexList = ({ name, count, properties }: PlyElement): boolean =>
  ['face', 'tristrips'].includes(name) && count > 0 && !properties.some(isVertexList);

/** A file's vertices, which are read at once, and its triangles, which are read whenever they are asked for. */
export class PlyMesh implements TriangleSource {
  readonly vertices: Attributes = {};
  /** Where the object must stand for its positions to be right. */
  readonly origin: Vector3;
  private readonly reader: PlyChunks;
  private readonly vertexElement: PlyElement | undefined;
  /** Where each element begins, as far as the file has been read. */
  private readonly offsets: number[];

  /** `warn` is given what follows the file's name. */
  constructor(
    private readonly path: string,
    private readonly ply: PlyFile,
    private readonly warn: (message: string) => void,
  ) {
    this.offsets = [ply.body.offset];
    this.vertexElement = elementNamed(ply, 'vertex');
    const { position, normal, uv, color, splatColor } = this.vertexElement ? this.read(this.vertexElement) : {};
    if (!position) throw malformed(path, 'it has no vertices with x, y and z');
    if (splatColor) warn(' holds Gaussian splats, which are drawn as plain points');
    for (const { name } of ply.elements.filter(lacksVertexList))
      warn(` has no list named ${VERTEX_LIST[0]} in its "${name}" element, which is left out`);
    this.origin = recenter(position);
    for (const [name, values] of Object.entries({ position, normal, uv, color })) {
      const size = name === 'uv' ? 2 : 3;
      if (values)
        this.vertices[name] = { values: values instanceof Float32Array ? values : new Float32Array(values), size };
    }
    this.reader = new PlyChunks(path, ply, this.vertices.position.values, this.indexChecker());
  }

  /** Of each group of the triangles that have been read. */
  get textureNumbers(): number[] {
    return this.reader.groups.size > 0 ? [...this.reader.groups.keys()] : [0];
  }

  *chunks(triangles = ROWS_AT_ONCE): Generator<TriangleChunk> {
    const { elements, body } = this.ply;
    for (const [index, element] of elements.entries()) {
      if (element === this.vertexElement) continue;
      this.seek(index);
      if (element.name === 'face') yield* this.reader.faces(element, triangles);
      else if (element.name === 'tristrips') yield* this.reader.strips(element, triangles);
      else continue;
      this.offsets[index + 1] = body.offset;
    }
    this.seek(elements.length);
    if (body.hasMore()) this.warn(' holds more data than its header declares: the model may be incomplete or garbled');
  }

  /** Two vertices for each. */
  edges(): number[] {
    const element = elementNamed(this.ply, 'edge');
    return Array.from((element && this.read(element).ends) ?? [], this.indexChecker());
  }

  private read(element: PlyElement): PlyTable['attributes'] {
    const index = this.ply.elements.indexOf(element);
    this.seek(index);
    const { attributes } = readTable(this.path, this.ply, element);
    this.offsets[index + 1] = this.ply.body.offset;
    return attributes;
  }

  /** Rows differ in size, so an element is found by reading past those before it. */
  private seek(index: number): void {
    const { elements, body } = this.ply;
    for (let known = this.offsets.length - 1; known < index; known++) {
      body.seek(this.offsets[known]);
      for (const rows of inChunks(elements[known], ROWS_AT_ONCE)) readLevels(this.path, this.ply, rows);
      this.offsets.push(body.offset);
    }
    if (body.offset !== this.offsets[index]) body.seek(this.offsets[index]);
  }

  private indexChecker(): (index: number) => number {
    const count = this.vertices.position.values.length / 3;
    return (index) => {
      if (Number.isInteger(index) && index >= 0 && index < count) return index;
      throw malformed(this.path, `the vertex index ${index} is out of range: there are ${count}`);
    };
  }
}
