import { hasSignature } from '../bytes.js';
import { malformed } from '../errors.js';
import type { WarningListener } from '../options.js';

/**
 * One line of an OBJ, MTL or text STL file. These formats name no encoding, so their text is kept as it is stored, one
 * character for each byte: two names are the same if their bytes are.
 */
export interface Statement {
  /** In lower case. A comment's begins with `#`. */
  keyword: string;
  /** The rest of the line, for names, which may hold spaces and `#`. */
  text: string;
  line: number;
}

const BYTE_ORDER_MARK = '\xef\xbb\xbf';
const SPACE = 0x20;
/** How C libraries print a number that is not finite. Exporters do, for the normals of degenerate faces above all. */
export const NOT_FINITE = /^[-+]?(nan|inf|1\.#)/i;
const DECIMAL_COMMA = /^[-+]?\d+,\d+(e[-+]?\d+)?$/i;
/** In Shift JIS and GBK, a character's second byte may be a backslash's. */
const CONTINUED = /(^|[^\x80-\xff])\\$/;

export function bytesOf(text: string): Buffer {
  return Buffer.from(text, 'latin1');
}

/** A statement's text, for a message. */
export function readable(text: string): string {
  return bytesOf(text).toString();
}

/** `String.trim` would take the byte 0xA0, which ends "à" in UTF-8, for a space. */
function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && text.charCodeAt(start) <= SPACE) start++;
  while (end > start && text.charCodeAt(end - 1) <= SPACE) end--;
  return text.slice(start, end);
}

export function* statementsOf(path: string, bytes: Buffer): Iterable<Statement> {
  if (bytes.subarray(0, 64).includes(0)) throw malformed(path, 'this is binary or UTF-16, and should be UTF-8 text');
  const text = bytes.toString('latin1', hasSignature(bytes, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0);
  let line = 0;
  let pending = '';
  for (const [, content] of text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    line++;
    const whole = trim(pending + content);
    pending = whole.endsWith('\\') && !whole.startsWith('#') && CONTINUED.test(whole) ? `${whole.slice(0, -1)} ` : '';
    if (pending || whole === '') continue;
    const space = whole.search(/[ \t]|$/);
    yield { keyword: whole.slice(0, space).toLowerCase(), text: trim(whole.slice(space)), line };
  }
}

export function wordsOf({ text }: Statement): string[] {
  const comment = text.includes('#') ? text.search(/(?<!1\.)#/) : -1;
  const content = comment < 0 ? text : text.slice(0, comment).trimEnd();
  return content === '' ? [] : content.split(/\s+/);
}

/** Reads the numbers of one file's statements, and gathers its bad lines into one warning. */
export class LineReader {
  private firstProblem?: { line: number; problem: string };
  private badLines = 0;

  constructor(
    readonly path: string,
    private readonly warn: WarningListener,
  ) {}

  /** Undefined, and the line is rejected, if it has fewer than `atLeast` numbers or anything else. */
  numbers(statement: Statement, atLeast: number): number[] | undefined {
    const words = wordsOf(statement);
    const numbers = words.map(Number);
    let isValid = numbers.length >= atLeast;
    for (let i = 0; i < numbers.length; i++) {
      if (!Number.isNaN(numbers[i]) || NOT_FINITE.test(words[i])) continue;
      if (DECIMAL_COMMA.test(words[i])) {
        numbers[i] = Number(words[i].replace(',', '.'));
        this.warn(`${this.path}: its commas are read as decimal points`);
      } else {
        isValid = false;
      }
    }
    if (isValid) return numbers;
    const quoted = `"${statement.keyword} ${readable(statement.text.slice(0, 60))}"`;
    return this.reject(statement, `${quoted} should give ${atLeast === 1 ? 'a number' : `${atLeast} numbers`}`);
  }

  reject({ line }: Statement, problem: string): undefined {
    this.firstProblem ??= { line, problem };
    this.badLines++;
  }

  /** Warns of the rejected lines, or refuses the file for the first of them if nothing else is left of it. */
  finish({ isEmpty }: { isEmpty: boolean }): void {
    if (!this.firstProblem) return;
    const { line, problem } = this.firstProblem;
    if (isEmpty) throw malformed(`${this.path}:${line}`, problem);
    const skipped = this.badLines === 1 ? 'the line is' : `it and ${this.badLines - 1} more bad lines are`;
    this.warn(`${this.path}:${line}: ${problem}; ${skipped} skipped`);
  }
}
