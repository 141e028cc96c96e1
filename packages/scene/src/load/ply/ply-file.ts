import { malformed } from '../../errors.js';
import { textOf } from '../files.js';

export interface PlyProperty {
  name: string;
  type: ScalarType;
  /** Set for a list. */
  lengthType?: ScalarType;
}

export interface PlyElement {
  name: string;
  count: number;
  properties: PlyProperty[];
}

export interface PlyFile {
  elements: PlyElement[];
  comments: string[];
  /** Reads the body's next number. */
  next(type: ScalarType): number;
}

interface ScalarType {
  bytes: number;
  /** The value that means full intensity in a colour. */
  full: number;
  get: 'getInt8' | 'getUint8' | 'getInt16' | 'getUint16' | 'getInt32' | 'getUint32' | 'getFloat32' | 'getFloat64';
}

const TYPE_NAMES: [string, string, ScalarType][] = [
  ['char', 'int8', { bytes: 1, full: 127, get: 'getInt8' }],
  ['uchar', 'uint8', { bytes: 1, full: 255, get: 'getUint8' }],
  ['short', 'int16', { bytes: 2, full: 255, get: 'getInt16' }],
  ['ushort', 'uint16', { bytes: 2, full: 65_535, get: 'getUint16' }],
  ['int', 'int32', { bytes: 4, full: 255, get: 'getInt32' }],
  ['uint', 'uint32', { bytes: 4, full: 255, get: 'getUint32' }],
  ['float', 'float32', { bytes: 4, full: 1, get: 'getFloat32' }],
  ['double', 'float64', { bytes: 8, full: 1, get: 'getFloat64' }],
];
const HEADER_BYTES = 2 ** 16;
const SPACE = 0x20;

/** Reads the header, and checks that the body is large enough to hold what it promises. */
export function openPly(path: string, bytes: Buffer): PlyFile {
  const start = bytes.toString('latin1', 0, HEADER_BYTES);
  // The header's first line end says how long its last is: a binary body may begin with a line feed.
  const lineEnd = /\r\n?|\n/.exec(start)?.[0] ?? '\n';
  const end = /(?<=[\r\n])[ \t]*end_header[ \t]*/i.exec(start);
  const lines = textOf(bytes.subarray(0, end?.index ?? 0))
    .trim()
    .split(/\s*[\r\n]\s*/);
  if (!end || lines[0].toLowerCase() !== 'ply')
    throw malformed(path, 'it has no PLY header, or the header is truncated');
  const headerEnd = end.index + end[0].length;
  const body = bytes.subarray(headerEnd + (start.startsWith(lineEnd, headerEnd) ? lineEnd.length : 1));

  const elements: PlyElement[] = [];
  let format = '';
  for (const line of lines) {
    const [keyword, ...words] = line.toLowerCase().split(/\s+/);
    const typeNamed = (name: string): ScalarType => {
      const type = TYPE_NAMES.find((names) => names.includes(name))?.[2];
      if (!type) throw malformed(path, `"${line}" names an unknown type`);
      return type;
    };
    if (keyword === 'format') format = words[0];
    if (keyword === 'element') elements.push({ name: words[0], count: Number(words[1]), properties: [] });
    if (keyword === 'property') {
      const [lengthType, type, name] = words[0] === 'list' ? words.slice(1) : [undefined, ...words];
      elements.at(-1)?.properties.push({
        name: name ?? '',
        type: typeNamed(type ?? ''),
        lengthType: lengthType ? typeNamed(lengthType) : undefined,
      });
    }
  }
  if (!/^(ascii|binary_(little|big)_endian)$/.test(format)) throw malformed(path, `its format "${format}" is unknown`);

  for (const { name, count, properties } of elements) {
    const rowBytes = properties.reduce(
      (sum, { type, lengthType }) => sum + (format === 'ascii' ? 1 : (lengthType ?? type).bytes),
      0,
    );
    if (!(Number.isInteger(count) && count >= 0 && count * Math.max(rowBytes, 1) <= body.length)) {
      throw malformed(
        path,
        `the count of "${name}" is ${count}, which ${body.length} bytes cannot hold: it is wrong, or the file is truncated`,
      );
    }
  }
  const comments = lines.filter((line) => /^comment\s/i.test(line)).map((line) => line.slice('comment'.length).trim());
  const next = format === 'ascii' ? textReader(path, body) : binaryReader(path, body, format.includes('little'));
  return { elements, comments, next };
}

function binaryReader(path: string, body: Buffer, littleEndian: boolean): PlyFile['next'] {
  const view = new DataView(body.buffer, body.byteOffset, body.length);
  let offset = 0;
  return ({ bytes, get }) => {
    offset += bytes;
    if (offset > body.length) throw malformed(path, 'the file is truncated');
    return view[get](offset - bytes, littleEndian);
  };
}

function textReader(path: string, body: Buffer): PlyFile['next'] {
  let offset = 0;
  return () => {
    while (body[offset] <= SPACE) offset++;
    const start = offset;
    while (body[offset] > SPACE) offset++;
    if (offset === start) throw malformed(path, 'the file is truncated');
    const word = body.toString('latin1', start, offset);
    const value = Number(word);
    if (Number.isNaN(value) && !/nan|inf/i.test(word)) throw malformed(path, `"${word.slice(0, 40)}" is not a number`);
    return value;
  };
}
