// Ports, lanes, packets and events are numbers, and each of their fields is a column: a typed array that the number
// indexes. A thousand hosts' worth then stays in the processor's cache, and the garbage collector has nothing to trace.

/** In a column of numbers that name things: none. */
export const NONE = -1;

const MIN_ROWS = 64;

/** A copy with twice the room. */
export function doubled(column: Int32Array): Int32Array<ArrayBuffer> {
  const longer = new Int32Array(Math.max(MIN_ROWS, 2 * column.length));
  longer.set(column);
  return longer;
}
