import { malformed } from '../errors.js';
import { checkLimit, LIMITS } from '../limits.js';
import { textOf } from './files.js';

/** One line of an OBJ, MTL or text STL file. */
export interface Statement {
  /** In lower case. */
  keyword: string;
  /** The rest of the line, for names, which may hold spaces and `#`. */
  text: string;
  line: number;
}

export function* statementsOf(path: string, bytes: Buffer): Iterable<Statement> {
  checkLimit(path, bytes.length, 'bytes', LIMITS.textFileBytes, 'Convert it to glTF');
  if (bytes.subarray(0, 64).includes(0)) throw malformed(path, 'this is binary or UTF-16, and should be UTF-8 text');
  let line = 0;
  let pending = '';
  for (const [, content] of textOf(bytes).matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    line++;
    const whole = (pending + content).trim();
    const isComment = whole.startsWith('#');
    pending = whole.endsWith('\\') && !isComment ? `${whole.slice(0, -1)} ` : '';
    if (pending || isComment || whole === '') continue;
    const space = whole.search(/\s|$/);
    yield { keyword: whole.slice(0, space).toLowerCase(), text: whole.slice(space).trimStart(), line };
  }
}

export function wordsOf({ text }: Statement): string[] {
  const comment = text.indexOf('#');
  return (comment < 0 ? text : text.slice(0, comment).trimEnd()).split(/\s+/);
}

export function numbersOf(path: string, statement: Statement, atLeast: number): number[] {
  const numbers = statement.text === '' ? [] : wordsOf(statement).map(Number);
  // Exporters do write "nan" and "inf", for the normals of degenerate faces above all.
  const isSound = !numbers.includes(Number.NaN) || /nan|inf|#ind/i.test(statement.text);
  if (numbers.length >= atLeast && isSound) return numbers;
  const { keyword, text, line } = statement;
  const wanted = atLeast === 1 ? 'a number' : `${atLeast} numbers`;
  throw malformed(`${path}:${line}`, `"${keyword} ${text.slice(0, 60)}" should give ${wanted}, with decimal points`);
}
