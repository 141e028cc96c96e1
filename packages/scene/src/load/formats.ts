import { extname } from 'node:path';
import { hasSignature, textOf } from '../bytes.js';
import { SceneError } from '../errors.js';
import { LIMITS } from '../limits.js';
import type { SceneReader } from './scene-file.js';
import { isTextStl, STL_HEADER_BYTES, STL_TRIANGLE_BYTES } from './stl-layout.js';

export interface Format {
  extensions: readonly string[];
  /** Imported when the format is met: three alone takes longer to load than most models do. */
  importReader(): Promise<{ read: SceneReader }>;
  /** Whether bytes without a name, which begin with `text`, are in this format. */
  recognizes?(text: string, bytes: Buffer): boolean;
  /** Its size limit, if that is lower than any file's. */
  maxBytes?: number;
  /** Its reader is given only the first bytes, and reads the rest in pieces or has another program open the file. */
  readsItself?: boolean;
}

/** How much of a file is looked at before it is read. */
export const START_BYTES = 4096;

const FORMATS: readonly Format[] = [
  {
    extensions: ['.glb', '.gltf', '.vrm'],
    importReader: () => import('./gltf/read-gltf.js'),
    recognizes: (text) => text.startsWith('glTF'),
    readsItself: true,
  },
  {
    extensions: ['.json'],
    importReader: () => import('./read-json.js'),
    recognizes: (text) => /^\s*\{/.test(text),
    maxBytes: LIMITS.textFileBytes,
  },
  {
    extensions: ['.ply'],
    importReader: () => import('./ply/read-ply.js'),
    recognizes: (text) => /^\s*ply\s*[\r\n]/i.test(text),
    readsItself: true,
  },
  {
    extensions: ['.stl'],
    importReader: () => import('./read-stl.js'),
    recognizes: (text, bytes) =>
      isTextStl(bytes) ? /^\s*solid\b/i.test(text) : (bytes.length - STL_HEADER_BYTES) % STL_TRIANGLE_BYTES === 0,
    readsItself: true,
  },
  {
    extensions: ['.obj'],
    importReader: () => import('./obj/read-obj.js'),
    recognizes: (text) => /^\s*(#|(v|o|g|mtllib)\s)/i.test(text),
    maxBytes: LIMITS.textFileBytes,
  },
  { extensions: ['.blend'], importReader: () => import('./blend/read-blend.js'), readsItself: true },
  { extensions: ['.js', '.mjs', '.ts', '.mts'], importReader: () => import('./module/read-module.js') },
];

const ARCHIVES = [
  ['PK\x03\x04', 'a zip archive. Unzip it'],
  ['\x1f\x8b\x08', 'compressed with gzip. Unpack it'],
  ['Rar!\x1a', 'a RAR archive. Unpack it'],
  ['7z\xbc\xaf', 'a 7z archive. Unpack it'],
];
/** Formats that are archives by design: unpacking one gives nothing that can be rendered. */
const ARCHIVE_FORMATS = ['.3mf', '.usdz', '.kmz', '.fcstd', '.blend'];

export function formatOfFile(path: string, start: Buffer): Format {
  const extension = extname(path).toLowerCase();
  if (!ARCHIVE_FORMATS.includes(extension)) refuseArchive(path, start);
  const format = FORMATS.find(({ extensions }) => extensions.includes(extension));
  if (format) return format;
  const known = FORMATS.flatMap(({ extensions }) => extensions).join(', ');
  const remedy = `Convert it to glTF, or give a file that ends in ${known}`;
  throw new SceneError('unknown-format', `${path} is not in a known scene format. ${remedy}.`);
}

export function formatOfBytes(name: string, bytes: Buffer): Format {
  refuseArchive(name, bytes);
  const text = textOf(bytes.subarray(0, START_BYTES));
  const format = FORMATS.find(({ recognizes }) => recognizes?.(text, bytes));
  if (format) return format;
  throw new SceneError('unknown-format', `${name} is not GLB, glTF, OBJ, PLY, STL or three.js JSON.`);
}

function refuseArchive(name: string, start: Buffer): void {
  const archive = ARCHIVES.find(([signature]) => hasSignature(start, signature));
  if (archive) throw new SceneError('unknown-format', `${name} is ${archive[1]}, and give the model inside it.`);
}
