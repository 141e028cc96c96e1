import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { fileURLToPath } from 'node:url';
import { malformed, messageOf, SceneError } from '../errors.js';
import { checkLimit, LIMITS } from '../limits.js';

const LFS_POINTER = 'version https://git-lfs';

/** A user's file, whole. Read in one call: an asynchronous read comes back to a busy event loop for every 512 KiB. */
export function readInput(path: string, limitBytes: number = LIMITS.fileBytes): Buffer {
  let bytes: Buffer;
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new SceneError('unreadable-file', `${path} is a folder or a device, not a file.`);
    checkLimit(path, stats.size, 'bytes', limitBytes, 'Split it, or convert it to compressed glTF');
    bytes = readFileSync(path);
  } catch (error) {
    if (error instanceof SceneError) throw error;
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    const problem = missing ? 'no such file. Check the path' : `cannot be read (${messageOf(error)})`;
    throw new SceneError('unreadable-file', `${path}: ${problem}.`, { cause: error });
  }
  if (bytes.length === 0) throw malformed(path, 'the file is empty');
  if (bytes.toString('latin1', 0, LFS_POINTER.length) === LFS_POINTER) {
    throw new SceneError('malformed-file', `${path} is a Git LFS pointer, not the file itself. Run "git lfs pull".`);
  }
  return bytes;
}

export function textOf(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

/** The bytes as three's loaders take them, copied only when they are part of a larger buffer. */
export function arrayBufferOf(bytes: Uint8Array): ArrayBuffer {
  return (bytes.length === bytes.buffer.byteLength ? bytes : new Uint8Array(bytes)).buffer as ArrayBuffer;
}

/** The bytes that one file refers to by a path, or by a `data:` or `file:` URI. Nothing is ever fetched. */
export function readReference(from: string, reference: string): Buffer {
  if (/^data:/i.test(reference)) {
    const comma = reference.indexOf(',');
    const payload = reference.slice(comma + 1);
    return Buffer.from(payload.includes('%') ? percentDecode(payload) : payload, 'base64');
  }
  return readInput(locate(from, reference));
}

/** Finds a referenced file as its author's system would have: either slash, and any letter case or Unicode form. */
export function locate(from: string, reference: string): string {
  if (/^file:/i.test(reference)) return fileURLToPath(reference);
  // A scheme has two letters or more; one letter is a Windows drive.
  if (/^([a-z][a-z\d+.-]+:|[/\\]{2})/i.test(reference)) {
    const remedy = 'Download it, and refer to it by a relative path';
    throw new SceneError('remote-uri', `${reference} is remote, and remote URIs are not fetched. ${remedy}.`);
  }
  const folder = dirname(from);
  const path = reference.replaceAll('\\', '/');
  if (isAbsolute(path) && existsSync(path)) return path;
  const decoded = percentDecode(path);
  // Exporters often write a path on the author's disk, and the file travels beside the model.
  const spellings = [decoded, path, decoded.slice(decoded.lastIndexOf('/') + 1)];
  for (const spelling of spellings) {
    const found = spelling.split('/').reduce(entryLike, folder);
    if (existsSync(found)) return found;
  }
  return isAbsolute(decoded) ? decoded : join(folder, decoded);
}

function entryLike(folder: string, name: string): string {
  const exact = join(folder, name);
  if (existsSync(exact) || !existsSync(folder) || !statSync(folder).isDirectory()) return exact;
  const fold = (text: string): string => text.normalize('NFC').toLowerCase();
  return join(folder, readdirSync(folder).find((entry) => fold(entry) === fold(name)) ?? name);
}
