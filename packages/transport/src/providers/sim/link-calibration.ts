import { readFileSync } from 'node:fs';
import { TransportError } from '../../errors.js';

/**
 * A TCP link as measured between two machines: what `rayfabric bench` writes and `--link FILE` reads, as JSON.
 * Every figure is for one direction.
 */
export interface LinkCalibration {
  format: 'rayfabric-link';
  version: 1;
  /** Payload rate of a stream of large messages. */
  bytesPerSecond: number;
  /** Half the round trip of a small message, the processor time at both ends included. */
  latencyMicroseconds: number;
  /** Processor time that one end spends to send, or to receive, one small message on its own. */
  processorMicrosecondsPerMessage: number;
  /** Processor time that one end spends on each further byte. */
  processorNanosecondsPerByte: number;
}

const FIGURES = [
  'bytesPerSecond',
  'latencyMicroseconds',
  'processorMicrosecondsPerMessage',
  'processorNanosecondsPerByte',
] as const;

const REMEDY = 'measure the link again with `rayfabric bench`';

/** `hint` says what else the path might have been. */
export function readLinkCalibration(path: string, hint: string): LinkCalibration {
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new TransportError('unreadable-file', `cannot read link "${path}" (${code}); ${hint}`);
  }
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new TransportError('malformed-file', `${path} is not JSON in UTF-8; ${REMEDY}`, { cause: error });
  }
  return checkLinkCalibration(value, path);
}

export function checkLinkCalibration(value: unknown, place: string): LinkCalibration {
  const fields = Object(value) as Record<string, unknown>;
  if (fields.format !== 'rayfabric-link') {
    throw new TransportError('malformed-file', `${place} has no "format": "rayfabric-link"; ${REMEDY}`);
  }
  if (fields.version !== 1) {
    const found = JSON.stringify(fields.version);
    throw new TransportError('wrong-version', `${place} has version ${found}, and only 1 can be read; ${REMEDY}`);
  }
  for (const name of FIGURES) {
    const figure = fields[name];
    const least = name === 'bytesPerSecond' ? 1 : 0;
    if (typeof figure !== 'number' || !Number.isFinite(figure) || figure < least) {
      const found = JSON.stringify(figure) ?? 'missing';
      throw new TransportError('malformed-file', `${place}: "${name}" is ${found}; give a number from ${least}`);
    }
  }
  return value as LinkCalibration;
}
