import { inspect } from 'node:util';
import { TransportError } from './errors.js';

/** A misspelled option must not pass for an absent one: it could be the token, or the loss of an experiment. */
export function checkKeys(options: object, known: readonly string[]): void {
  if (typeof options !== 'object' || options === null) {
    throw new TransportError(
      'invalid-argument',
      `expected options, such as { ${known[0]} }, and got ${inspect(options)}`,
    );
  }
  for (const [key, value] of Object.entries(options)) {
    if (value === undefined || known.includes(key)) continue;
    throw new TransportError('invalid-option', `there is no option "${key}"; use ${known.join(', ')}`);
  }
}
