// WebAssembly has one memory, and OpenCL several. A path's state is to be private to its work-item, and all else is in one
// buffer that they share. This follows the state's address through the program, to tell which of the two each access means.

/**
 * How a value is made from others. A `copy` is one of them, a `sum` adds them, a `difference` takes the second from the
 * first, and `other` is anything else.
 * @typedef {{ kind: 'copy' | 'sum' | 'difference' | 'other', from: string[] }} Definition
 * @typedef {'private' | 'shared' | 'either'} Space
 */

/** The names of three values: the state's address, zero, and whatever has been stored in memory. */
export const STATE = 'STATE';
export const NULL = 'NULL';
export const STORED = 'STORED';

export class AddressSpaces {
  /** @type {Map<string, Definition[]>} */
  #definitions = new Map();
  /** Values that the state's address may have gone into. */
  #mayBePrivate = new Set([STATE]);
  /** Those of them that can only point into the state. */
  #isPrivate = new Set();

  /** @param {string} value @param {Definition['kind']} kind @param {string[]} from */
  define(value, kind, from) {
    const definitions = this.#definitions.get(value) ?? [];
    definitions.push({ kind, from });
    this.#definitions.set(value, definitions);
  }

  /** Comes after the last `define`. The first set grows until it is closed, and then the second shrinks until it is. */
  solve() {
    const may = this.#mayBePrivate;
    for (let size = 0; size < may.size; ) {
      size = may.size;
      for (const [value, definitions] of this.#definitions) {
        if (definitions.some(({ from }) => from.some((source) => may.has(source)))) may.add(value);
      }
    }
    const is = new Set(may);
    this.#isPrivate = is;
    for (let size = Infinity; size > is.size; ) {
      size = is.size;
      for (const value of is) {
        if (this.#definitions.get(value)?.some((definition) => !this.#staysPrivate(definition))) is.delete(value);
      }
    }
  }

  /** `either` is decided by a comparison when the program runs. @param {string} address @returns {Space} */
  spaceOf(address) {
    if (this.#isPrivate.has(address)) return 'private';
    return this.#mayBePrivate.has(address) ? 'either' : 'shared';
  }

  /** Null may stand in for a pointer, since nothing is read through it. @param {Definition} definition */
  #staysPrivate({ kind, from }) {
    const spaces = from.map((source) => this.spaceOf(source));
    if (kind === 'copy') return from.every((source, at) => source === NULL || spaces[at] === 'private');
    if (kind === 'sum') spaces.sort();
    return kind !== 'other' && spaces[0] === 'private' && spaces[1] === 'shared';
  }
}
