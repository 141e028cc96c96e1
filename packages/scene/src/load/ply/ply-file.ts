import { malformed } from '../../errors.js';
import { NOT_FINITE } from '../statements.js';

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

interface BodyReader {
  /** Reads the body's next number. */
  next(type: ScalarType): number;
  hasMore(): boolean;
}

export interface PlyFile extends BodyReader {
  elements: PlyElement[];
  /** One character for each byte. */
  comments: string[];
}

interface ScalarType {
  bytes: number;
  isFloat?: boolean;
  get: 'getInt8' | 'getUint8' | 'getInt16' | 'getUint16' | 'getInt32' | 'getUint32' | 'getFloat32' | 'getFloat64';
}

const TYPE_NAMES: [string, string, ScalarType][] = [
  ['char', 'int8', { bytes: 1, get: 'getInt8' }],
  ['uchar', 'uint8', { bytes: 1, get: 'getUint8' }],
  ['short', 'int16', { bytes: 2, get: 'getInt16' }],
  ['ushort', 'uint16', { bytes: 2, get: 'getUint16' }],
  ['int', 'int32', { bytes: 4, get: 'getInt32' }],
  ['uint', 'uint32', { bytes: 4, get: 'getUint32' }],
  ['float', 'float32', { bytes: 4, isFloat: true, get: 'getFloat32' }],
  ['double', 'float64', { bytes: 8, isFloat: true, get: 'getFloat64' }],
];
const MAX_HEADER_BYTES = 2 ** 16;
const SPACE = 0x20;

/** Reads the header, and checks that the body is large enough to hold what it promises. */
export function openPly(path: string, bytes: Buffer): PlyFile {
  const start = bytes.toString('latin1', 0, MAX_HEADER_BYTES);
  const end = /(?<=[\r\n])[ \t]*end_header[ \t]*/i.exec(start);
  const lines = start
    .slice(0, end?.index ?? 0)
    .replace(/^(\xef\xbb\xbf)?\s*/, '')
    .split(/[ \t]*[\r\n]\s*/);
  if (!end || lines[0].toLowerCase() !== 'ply')
    throw malformed(path, 'it has no PLY header, or the header is truncated');
  const headerEnd = end.index + end[0].length;
  // A binary body may begin with a line feed, so CR LF is two bytes of the header unless its lines end in CR alone.
  const endsWithCrLf = start.startsWith('\r\n', headerEnd) && start.lastIndexOf('\n', headerEnd) >= 0;
  const body = bytes.subarray(headerEnd + (endsWithCrLf ? 2 : 1));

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
  const reader = format === 'ascii' ? textReader(path, body) : binaryReader(path, body, format.includes('little'));
  return { elements, comments, ...reader };
}

function binaryReader(path: string, body: Buffer, littleEndian: boolean): BodyReader {
  const view = new DataView(body.buffer, body.byteOffset, body.length);
  let offset = 0;
  const next = ({ bytes, get }: ScalarType): number => {
    offset += bytes;
    if (offset > body.length) throw malformed(path, 'the file is truncated');
    return view[get](offset - bytes, littleEndian);
  };
  return { next, hasMore: () => isData(body.subarray(offset)) };
}

function textReader(path: string, body: Buffer): BodyReader {
  let offset = 0;
  const next = (): number => {
    while (body[offset] <= SPACE) offset++;
    const start = offset;
    while (body[offset] > SPACE) offset++;
    if (offset === start) throw malformed(path, 'the file is truncated');
    const word = body.toString('latin1', start, offset);
    const value = Number(word);
    if (!Number.isNaN(value) || NOT_FINITE.test(word)) return value;
    throw malformed(path, `"${word.slice(0, 40)}" is not a number${word.includes(',') ? ' with a decimal point' : ''}`);
  };
  return { next, hasMore: () => isData(body.subarray(offset)) };
}

/** As against padding and line ends. */
function isData(bytes: Buffer): boolean {
  return bytes.some((byte) => byte > SPACE);
}
