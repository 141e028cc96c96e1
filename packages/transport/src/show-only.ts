import { inspect } from 'node:util';

/**
 * Limits what `console.log` and `JSON.stringify` show of a class that callers hold. Its private members lead to tokens,
 * to other peers' buffers, and round in circles.
 */
export function showOnly<T extends object>(type: { prototype: T }, keys: readonly (keyof T)[]): void {
  function value(this: T): object {
    return Object.fromEntries(keys.map((key) => [key, this[key]]));
  }
  Object.defineProperties(type.prototype, { toJSON: { value }, [inspect.custom]: { value } });
}
