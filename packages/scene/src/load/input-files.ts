import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { hasSignature } from '../bytes.js';
import { malformed, SceneError } from '../errors.js';
import { EncodedImage } from '../image/encoded-image.js';
import { type InputFile, tagWithInputs } from '../inputs.js';
import { checkLimit, LIMITS } from '../limits.js';
import { type ByteSource, type FilePath, reportingErrors, sourceOfBytes, sourceOfFile } from './byte-source.js';
import { isFile, locate } from './locate.js';

export type { FilePath };

const LFS_POINTER = 'version https://git-lfs';
const DATA_URI = /^data:/i;
const TOO_LARGE_REMEDY = 'Split it, or convert it to binary PLY or compressed glTF';

/** Reads the files of one scene or environment, and keeps the list of them. */
export class InputFiles {
  private readonly files = new Map<string, InputFile>();

  /** A scene that was given as bytes has no folder, and so may refer to no files. */
  constructor(private readonly hasFolder = true) {}

  list(): InputFile[] {
    return [...this.files.values()];
  }

  /** Records a file that is read later, or by someone else. */
  add(path: FilePath): InputFile {
    const stats = reportingErrors(path, () => statSync(path));
    if (!stats.isFile()) throw new SceneError('unreadable-file', `${path} is a folder or a device, not a file.`);
    const { dev, ino, size, mtimeMs } = stats;
    const file = { path: resolve(String(path)), dev, ino, size, mtimeMs };
    this.include([file]);
    return file;
  }

  include(files: readonly InputFile[]): void {
    for (const file of files) if (!this.files.has(file.path)) this.files.set(file.path, file);
  }

  /** A file that is read a range at a time. */
  open(path: FilePath): ByteSource {
    this.add(path);
    const source = sourceOfFile(path);
    checkContent(path, source.read(0, Math.min(source.size, LFS_POINTER.length)));
    return source;
  }

  /** A whole file, in one call: an asynchronous read comes back to a busy event loop for every 512 KiB. */
  read(path: FilePath, maxBytes: number = LIMITS.fileBytes): Buffer {
    checkLimit(String(path), this.add(path).size, 'bytes', maxBytes, TOO_LARGE_REMEDY);
    return checkContent(
      path,
      reportingErrors(path, () => readFileSync(path)),
    );
  }

  /** The file that `from` refers to, or where it should have been. A reference in bytes may be in any encoding. */
  locate(from: FilePath, reference: string | Buffer): FilePath {
    if (!this.hasFolder) {
      throw new SceneError('unreadable-file', `${reference}: a scene that is given as bytes cannot refer to files.`);
    }
    const folder = dirname(String(from));
    const found = locate([folder], String(reference));
    if (typeof reference === 'string' || isUtf8(reference) || isFile(found)) return found;
    // An archive that was unpacked without conversion keeps the same bytes in its names.
    const name = Buffer.from(reference.toString('latin1').replaceAll('\\', '/'), 'latin1');
    const sameBytes = Buffer.concat([Buffer.from(`${folder}/`), name]);
    if (isFile(sameBytes)) return sameBytes;
    const remedy = `Save ${from} with the encoding UTF-8`;
    throw new SceneError('unreadable-file', `the file name is not UTF-8, and no file has its bytes. ${remedy}.`);
  }

  /**
   * Finds and records what `from` refers to by a path, or by a `data:` or `file:` URI, and gives the means to read it.
   * Nothing is ever fetched. A reference that leads nowhere fails only when it is read.
   */
  resolve(from: FilePath, reference: string | Buffer): { read(): Buffer; open(): ByteSource; inputs: InputFile[] } {
    if (DATA_URI.test(String(reference))) {
      const read = (): Buffer => decodeDataUri(String(reference));
      return { read, open: () => sourceOfBytes(read()), inputs: [] };
    }
    try {
      const path = this.locate(from, reference);
      return { read: () => this.read(path), open: () => this.open(path), inputs: [this.add(path)] };
    } catch (error) {
      const read = (): never => {
        throw error;
      };
      return { read, open: read, inputs: [] };
    }
  }

  /** The image that `from` refers to. It counts as an input at once, though it is read only if it is drawn. */
  image(from: FilePath, reference: string | Buffer, embeddedName = 'an embedded image'): EncodedImage {
    const { read, inputs } = this.resolve(from, reference);
    const name = String(reference);
    return tagWithInputs(new EncodedImage(DATA_URI.test(name) ? embeddedName : name, read), inputs);
  }
}

export function checkContent(path: FilePath, bytes: Buffer): Buffer {
  if (bytes.length === 0) throw malformed(String(path), 'the file is empty');
  if (hasSignature(bytes, LFS_POINTER)) {
    throw new SceneError('malformed-file', `${path} is a Git LFS pointer, not the file itself. Run "git lfs pull".`);
  }
  return bytes;
}

export function readWhole(
  path: FilePath,
  source: Pick<ByteSource, 'size' | 'read'>,
  maxBytes: number = LIMITS.fileBytes,
): Buffer {
  checkLimit(String(path), source.size, 'bytes', maxBytes, TOO_LARGE_REMEDY);
  return source.read(0, source.size);
}

function decodeDataUri(uri: string): Buffer {
  const comma = uri.indexOf(',');
  const payload = uri.slice(comma + 1);
  const encoding = /;base64$/i.test(uri.slice(0, comma)) ? 'base64' : 'utf8';
  return Buffer.from(payload.includes('%') ? percentDecode(payload) : payload, encoding);
}
