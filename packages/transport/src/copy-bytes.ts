/** Below this, the call into Node costs more than any way of copying. */
const MIN_NATIVE_BYTES = 512;

/**
 * `target.set(source, offset)`, but quick on shared memory too. There V8 copies by atomic words, and by single bytes
 * if the two are not aligned alike. `Buffer#fill` is a plain memcpy.
 */
export function copyBytes(source: Uint8Array, target: Uint8Array, offset: number): void {
  if (source.length < MIN_NATIVE_BYTES) target.set(source, offset);
  else Buffer.prototype.fill.call(target, source, offset, offset + source.length);
}
