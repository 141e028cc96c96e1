import assert from 'node:assert/strict';
import type { TransportErrorCode } from '../errors.js';

export function assertRefused(code: TransportErrorCode, action: () => unknown): void {
  assert.throws(action, { name: 'TransportError', code });
}

/** Names the first difference, where a diff of two large arrays would take minutes. */
export function assertBytes(actual: Uint8Array, expected: Uint8Array): void {
  if (Buffer.compare(actual, expected) === 0) return;
  assert.equal(actual.length, expected.length);
  const at = actual.findIndex((byte, index) => byte !== expected[index]);
  assert.fail(`byte ${at} is ${actual[at]}, not ${expected[at]}`);
}

export const range = (count: number, from = 0): number[] => Array.from({ length: count }, (_, index) => from + index);
