import { randomFillSync } from 'node:crypto';

const ROUNDS = 4;
const HALF_VALUES = 2 ** 16;

let roundFunctions: Uint16Array | undefined;
let issued = 0;

/**
 * The next of a secret shuffle of all 2^32 keys: none comes twice in a process until all have, and one tells nothing
 * of another. It is a Feistel network over a counter, whose round functions are tables of random numbers.
 */
export function nextSecretKey(): number {
  roundFunctions ??= randomFillSync(new Uint16Array(ROUNDS * HALF_VALUES));
  issued = (issued + 1) >>> 0;
  let left = issued >>> 16;
  let right = issued & 0xffff;
  for (let round = 0; round < ROUNDS; round++) {
    const mixed = left ^ roundFunctions[round * HALF_VALUES + right];
    left = right;
    right = mixed;
  }
  return left * HALF_VALUES + right;
}
