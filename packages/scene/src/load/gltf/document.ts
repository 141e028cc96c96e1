import type { GLTF } from '@gltf-transform/core';
import { textOf } from '../../bytes.js';
import { malformed, parsing, SceneError } from '../../errors.js';
import type { ByteSource } from '../byte-source.js';
import { type InputFiles, readWhole } from '../input-files.js';
import type { SceneFile } from '../scene-file.js';

export interface GltfDocument {
  path: string;
  json: GLTF.IGLTF;
  /** A GLB's binary chunk. */
  binary?: ByteSource;
  inputs: InputFiles;
}

const GLB_MAGIC = 'glTF';
const GLB_HEADER_BYTES = 12;
const CHUNK_HEADER_BYTES = 8;

export function extensionOf<T>(owner: GLTF.IProperty, name: string): T | undefined {
  return owner.extensions?.[name] as T | undefined;
}

export function primitivesOf(json: GLTF.IGLTF): GLTF.IMeshPrimitive[] {
  return (json.meshes ?? []).flatMap((mesh) => mesh.primitives);
}

/** Reads either container, whatever the file is called. */
export async function readDocument({ path, bytes, source, inputs }: SceneFile): Promise<GltfDocument> {
  const isGlb = bytes.toString('latin1', 0, GLB_MAGIC.length) === GLB_MAGIC;
  const chunks = isGlb ? splitChunks(path, source) : new Map([['JSON', source]]);
  const jsonChunk = chunks.get('JSON');
  if (!jsonChunk) throw malformed(path, 'the GLB has no JSON chunk');
  const text = readWhole(path, jsonChunk);
  // Some exporters pad the JSON chunk with zeros instead of spaces.
  const end = text.findLastIndex((byte) => byte !== 0) + 1;
  const json: GLTF.IGLTF | null = await parsing(path, 'glTF', () => JSON.parse(textOf(text.subarray(0, end))));
  if (json?.asset?.version === undefined) throw malformed(path, 'this is JSON but not glTF: it has no asset.version');
  checkVersion(path, Number.parseInt(json.asset.version, 10));
  return { path, json, binary: chunks.get('BIN\0'), inputs };
}

function checkVersion(path: string, version: number): void {
  if (version !== 2) throw new SceneError('unknown-format', `${path} is glTF ${version}. Export it as glTF 2.0.`);
}

function splitChunks(path: string, source: ByteSource): Map<string, ByteSource> {
  if (source.size < GLB_HEADER_BYTES) throw malformed(path, 'the file is truncated inside its header');
  const header = source.read(0, GLB_HEADER_BYTES);
  checkVersion(path, header.readUInt32LE(4));
  const length = header.readUInt32LE(8);
  if (length > source.size) throw malformed(path, `the file is truncated: it has ${source.size} of ${length} bytes`);

  const chunks = new Map<string, ByteSource>();
  for (let offset = GLB_HEADER_BYTES; offset + CHUNK_HEADER_BYTES <= length; ) {
    const chunk = source.read(offset, CHUNK_HEADER_BYTES);
    const [start, size] = [offset + CHUNK_HEADER_BYTES, chunk.readUInt32LE(0)];
    if (start + size > length)
      throw malformed(path, `the file is truncated: the chunk at byte ${offset} runs past its end`);
    // Zeros are padding, and reading each eight of them as a chunk could take minutes.
    if (chunk.every((byte) => byte === 0)) break;
    chunks.set(chunk.toString('latin1', 4), { ...source, size, read: (at, count) => source.read(start + at, count) });
    offset = start + size;
  }
  return chunks;
}
