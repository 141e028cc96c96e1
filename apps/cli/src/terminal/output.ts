import { printable } from './table.js';

/** Progress and messages go to stderr, so that stdout holds only a command's result. */
export function tell(message: string): void {
  const wipeProgress = process.stderr.isTTY && !process.env.NO_COLOR ? '\r\x1b[K' : '';
  process.stderr.write(`${wipeProgress}${message.split('\n').map(printable).join('\n')}\n`);
}

export function warn(message: string): void {
  tell(`warning: ${message}`);
}

export function printJson(result: object): void {
  process.stdout.write(`${JSON.stringify(result, null, 2)}\n`);
}
