import { printable } from './table.js';

const printableLines = (text: string): string => text.split('\n').map(printable).join('\n');

/** Progress and messages go to stderr, so that stdout holds only a command's result. */
export function tell(message: string): void {
  const wipeProgress = process.stderr.isTTY && !process.env.NO_COLOR ? '\r\x1b[K' : '';
  process.stderr.write(`${wipeProgress}${printableLines(message)}\n`);
}

export function warn(message: string): void {
  tell(`warning: ${message}`);
}

/** Writes a command's result, which brings its own line ends. */
export function print(text: string): void {
  process.stdout.write(printableLines(text));
}

export function printJson(result: object): void {
  // JSON.stringify escapes only the controls below U+0020.
  const escaped = (control: string): string => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`;
  process.stdout.write(`${JSON.stringify(result, null, 2).replace(/[\x7f-\x9f\p{Bidi_Control}]/gu, escaped)}\n`);
}

/**
 * Keeps a full or closed stream from ending the process. Messages that nobody can read are dropped. A result that
 * cannot be written is a failure, unless its reader has left, as `head` does.
 */
export function surviveBrokenStreams(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') return;
    tell(`error: cannot write the result to stdout (${error.code})`);
    process.once('exit', () => {
      process.exitCode ||= 1;
    });
  });
}
