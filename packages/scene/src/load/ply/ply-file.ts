import { malformed } from '../../errors.js';
import type { ByteSource } from '../byte-source.js';
import { PlyBody, type ScalarType } from './ply-body.js';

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
  /** One character for each byte. */
  comments: string[];
  body: PlyBody;
}

const TYPE_NAMES: [string, string, ScalarType][] = [
  ['char', 'int8', { bytes: 1, kind: 'signed' }],
  ['uchar', 'uint8', { bytes: 1, kind: 'unsigned' }],
  ['short', 'int16', { bytes: 2, kind: 'signed' }],
  ['ushort', 'uint16', { bytes: 2, kind: 'unsigned' }],
  ['int', 'int32', { bytes: 4, kind: 'signed' }],
  ['uint', 'uint32', { bytes: 4, kind: 'unsigned' }],
  ['float', 'float32', { bytes: 4, kind: 'float' }],
  ['double', 'float64', { bytes: 8, kind: 'float' }],
];
const MAX_HEADER_BYTES = 2 ** 16;

/** Reads the header, and checks that the body is large enough to hold what it promises. */
export function openPly(path: string, source: ByteSource): PlyFile {
  const start = source.read(0, Math.min(source.size, MAX_HEADER_BYTES)).toString('latin1');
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
  const bodyStart = headerEnd + (endsWithCrLf ? 2 : 1);
  const bodyBytes = Math.max(0, source.size - bodyStart);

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
    if (!(Number.isInteger(count) && count >= 0 && count * Math.max(rowBytes, 1) <= bodyBytes)) {
      throw malformed(
        path,
        `the count of "${name}" is ${count}, which ${bodyBytes} bytes cannot hold: it is wrong, or the file is truncated`,
      );
    }
  }
  const comments = lines.filter((line) => /^comment\s/i.test(line)).map((line) => line.slice('comment'.length).trim());
  return { elements, comments, body: new PlyBody(path, source, format, bodyStart) };
}
