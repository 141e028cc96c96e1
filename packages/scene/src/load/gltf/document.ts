import type { GLTF } from '@gltf-transform/core';
import { textOf } from '../../bytes.js';
import { malformed, parsing, SceneError } from '../../errors.js';
import type { InputFiles } from '../input-files.js';
import type { SceneFile } from '../scene-file.js';

export interface GltfDocument {
  path: string;
  json: GLTF.IGLTF;
  /** A GLB's binary chunk: a view of the file's bytes. */
  binary?: Buffer;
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
export async function readDocument({ path, bytes, inputs }: SceneFile): Promise<GltfDocument> {
  const isGlb = bytes.toString('latin1', 0, GLB_MAGIC.length) === GLB_MAGIC;
  const chunks = isGlb ? splitChunks(path, bytes) : new Map([['JSON', bytes]]);
  const text = chunks.get('JSON');
  if (!text) throw malformed(path, 'the GLB has no JSON chunk');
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

function splitChunks(path: string, bytes: Buffer): Map<string, Buffer> {
  if (bytes.length < GLB_HEADER_BYTES) throw malformed(path, 'the file is truncated inside its header');
  checkVersion(path, bytes.readUInt32LE(4));
  const length = bytes.readUInt32LE(8);
  if (length > bytes.length) throw malformed(path, `the file is truncated: it has ${bytes.length} of ${length} bytes`);

  const chunks = new Map<string, Buffer>();
  for (let offset = GLB_HEADER_BYTES; offset + CHUNK_HEADER_BYTES <= length; ) {
    const start = offset + CHUNK_HEADER_BYTES;
    const end = start + bytes.readUInt32LE(offset);
    if (end > length) throw malformed(path, `the file is truncated: the chunk at byte ${offset} runs past its end`);
    chunks.set(bytes.toString('latin1', offset + 4, start), bytes.subarray(start, end));
    offset = end;
  }
  return chunks;
}
