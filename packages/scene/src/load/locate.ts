import { existsSync, readdirSync, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { fileURLToPath } from 'node:url';
import { SceneError } from '../errors.js';

/** Where exporters and download sites put a model's images, whatever the model says. */
const TEXTURE_FOLDERS = ['textures', 'texture', 'tex', 'maps', 'images', '../textures'];

/**
 * Finds a referenced file from each of `folders`, as its author's system would have: with either slash, and in any
 * letter case or Unicode form. If there is none, gives the place where it should have been.
 */
export function locate(folders: readonly string[], reference: string): string {
  // A scheme has two letters or more; one letter is a Windows drive.
  if (/^(?!file:)([a-z][a-z\d+.-]+:|\/\/)/i.test(reference)) {
    const remedy = 'Download it, and refer to it by a relative path';
    throw new SceneError('remote-uri', `${reference} is remote, and remote URIs are not fetched. ${remedy}.`);
  }
  const path = (/^file:\/\/\//i.test(reference) ? fileURLToPath(reference) : reference).replaceAll('\\', '/');
  // A Windows share, \\host\folder, is looked for beside the model only.
  if (isAbsolute(path) && !path.startsWith('//') && isFile(path)) return path;
  const decoded = percentDecode(path);
  for (const candidate of candidatesFor([...new Set([decoded, path])])) {
    for (const folder of folders) {
      const found = candidate.split('/').reduce(matchingEntry, folder);
      if (isFile(found)) return found;
    }
  }
  return isAbsolute(decoded) && !decoded.startsWith('//') ? decoded : join(folders[0], decoded);
}

/** Exporters often write a path on the author's disk, of which only the end travels with the model. Longest first. */
function* candidatesFor(spellings: readonly string[]): Iterable<string> {
  yield* spellings;
  const splits = spellings.map((spelling) => spelling.split('/'));
  for (const parts of splits) for (let first = 1; first < parts.length; first++) yield parts.slice(first).join('/');
  for (const parts of splits) for (const folder of TEXTURE_FOLDERS) yield `${folder}/${parts.at(-1)}`;
}

export function isFile(path: string | Buffer): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function matchingEntry(folder: string, name: string): string {
  const exact = join(folder, name);
  if (existsSync(exact)) return exact;
  const fold = (text: string): string => text.normalize('NFC').toLowerCase();
  try {
    return join(folder, readdirSync(folder).find((entry) => fold(entry) === fold(name)) ?? name);
  } catch {
    // It is missing, a file, or not ours to list.
    return exact;
  }
}
