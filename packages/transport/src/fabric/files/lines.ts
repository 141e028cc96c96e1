import { readFileSync } from 'node:fs';
import { TransportError } from '../../errors.js';

const QUOTED_CHARACTERS = 60;

/** A line that says something, with its spacing made plain, and the means to blame it. */
export interface Line {
  readonly text: string;
  error(problem: string): TransportError;
}

/** The lines of a file, without blank ones and whole-line comments. `hint` says what else the path might have been. */
export function readLines(path: string, hint: string): Line[] {
  let content: string;
  try {
    content = readFileSync(path, 'utf8');
  } catch (error) {
    throw new TransportError(
      'unreadable-file',
      `cannot read ${path} (${(error as NodeJS.ErrnoException).code}); ${hint}`,
    );
  }
  return content
    .split(/\r\n?|\n/)
    .map((text, index) => ({
      text: text.replace(/\s+/g, ' ').trim(),
      error: (problem: string) => new TransportError('malformed-file', `${path}, line ${index + 1}: ${problem}`),
    }))
    .filter(({ text }) => text !== '' && !text.startsWith('#'));
}

export function unexpected(line: Line, expected: string): TransportError {
  return line.error(`expected ${expected}, but found ${JSON.stringify(line.text.slice(0, QUOTED_CHARACTERS))}`);
}
