import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { dirname, relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import {
  DEFAULT_MATERIAL,
  type FlatMaterial,
  type FlatScene,
  type FlattenOptions,
  type InputFile,
  type Instant,
  sourceOfFile,
} from '@rayfabric/scene';
import type { BlobFiles } from '@rayfabric/tracer';
import { stagingOf } from '../option-groups.js';
import type { StagingOptions } from '../options.js';

/** Names one instant of a scene in two ways, either of which is enough to know it again. Plain JSON. */
export interface SceneIdentity {
  /** The packed scene's root hash. It is exact, and changes with any new layout. */
  packed: string;
  /** What the user gave: `files:` or `values:`, and a digest. Absent if a file changed as it was being read. */
  content?: string;
  /** The options that decide what is seen of that content, and the instant. Absent from version 1. */
  staging?: Record<string, unknown>;
}

const MODULE = /\.m?[jt]s$/i;
/** The hashes of a scene's files are kept in the cache if they hold more than this. */
const MAX_REHASHED_BYTES = 2 ** 28;
/** Each read waits for a turn of an event loop that packing keeps busy. */
const READ_BYTES = 2 ** 22;

/** Identifies the instants of one loaded scene. */
export class SceneIdentifier {
  private readonly values = new ValuesDigester();
  private files: Promise<string | undefined> | undefined;

  /** `path` is the scene's file, if it has one. */
  constructor(
    private readonly path: string | undefined,
    private readonly framing?: FlattenOptions['framing'],
    private readonly cache?: BlobFiles,
  ) {}

  /** All of the identity but `packed`. It reads `flat` before it returns. */
  async identify(
    flat: FlatScene,
    inputs: readonly InputFile[],
    options: StagingOptions,
    instant: Instant,
  ): Promise<Omit<SceneIdentity, 'packed'>> {
    const { path, framing } = this;
    const staging = {
      ...stagingOf(options),
      time: instant.seconds,
      turns: instant.turns,
      motion: instant.motion,
      framing,
    };
    if (path === undefined || MODULE.test(path) || inputs.length === 0)
      return { content: this.values.digest(flat), staging };
    this.files ??= digestFiles(path, inputs, this.cache);
    return { content: await this.files, staging };
  }
}

export async function hashFile(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { highWaterMark: READ_BYTES })) hash.update(chunk);
  return hash.digest('hex');
}

/** A file that has not changed since it was last hashed is not read. */
async function recallHash(path: string, cache: BlobFiles): Promise<string> {
  const identity = await sourceOfFile(path).identity();
  const key = `hash ${identity}`;
  const known = cache.readNote<string>(key);
  if (known) return known;
  const hash = await hashFile(path);
  try {
    if ((await sourceOfFile(path).identity()) === identity) cache.writeNote(key, hash);
  } catch {
    // Without the note, it is only hashed again.
  }
  return hash;
}

/** The content of a scene that its files decide wholly. Moving its folder, or renaming `scene`, changes nothing. */
async function digestFiles(
  scene: string,
  inputs: readonly InputFile[],
  cache?: BlobFiles,
): Promise<string | undefined> {
  const isLarge = inputs.reduce((sum, { size }) => sum + size, 0) > MAX_REHASHED_BYTES;
  const entries: string[] = [];
  for (const { path, size, mtimeMs } of inputs) {
    const hash = await (cache && isLarge ? recallHash(path, cache) : hashFile(path)).catch(() => undefined);
    const after = await stat(path).catch(() => undefined);
    if (!hash || after?.size !== size || after.mtimeMs !== mtimeMs) return undefined;
    entries.push(`${hash} ${path === resolve(scene) ? '' : relative(dirname(scene), path)}`);
  }
  return `files:${sha256(JSON.stringify(entries.sort()))}`;
}

/**
 * The content of a scene that a program made, which may differ from run to run whatever its source says. Fields are in
 * order of name, and those that are absent or at their default are left out, so that a new field changes no digest.
 */
class ValuesDigester {
  /** Meshes and images keep their identity from frame to frame, and never change. */
  private readonly digests = new WeakMap<object, string>();

  digest(flat: FlatScene): string {
    return `values:${this.textOf(contentOf(flat))}`;
  }

  private textOf(value: unknown): string {
    if (typeof value !== 'object' || value === null) return String(value);
    if (ArrayBuffer.isView(value)) return sha256(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    if (Array.isArray(value)) return `[${value.map((item) => this.textOf(item))}]`;
    const digest = this.digests.get(value) ?? this.digestOfFields(value);
    this.digests.set(value, digest);
    return digest;
  }

  private digestOfFields(record: object): string {
    const given = Object.entries(record).filter(([, value]) => value !== undefined);
    return sha256(String(given.map(([name, value]) => `${name}=${this.textOf(value)}`).sort()));
  }
}

function contentOf({
  meshes,
  instances,
  materials,
  lights,
  environment,
  camera,
  nextCamera,
  shutter,
}: FlatScene): object {
  return {
    meshes,
    instances,
    materials: materials.map(withoutDefaults),
    lights,
    environment,
    camera,
    nextCamera,
    shutter: shutter?.map(contentOf),
  };
}

function withoutDefaults(material: FlatMaterial): object {
  const isDefault = (name: string, value: unknown): boolean =>
    isDeepStrictEqual(value, DEFAULT_MATERIAL[name as keyof FlatMaterial]);
  return Object.fromEntries(Object.entries(material).filter(([name, value]) => !isDefault(name, value)));
}

const sha256 = (data: string | Uint8Array): string => createHash('sha256').update(data).digest('hex');
