import type { BufferAttribute, InterleavedBufferAttribute } from 'three';
import { is } from './objects.js';

export type Attribute = BufferAttribute | InterleavedBufferAttribute;

/** Changes when the caller sets `needsUpdate`, which is how three itself learns of new data. */
export function versionOf(attribute: Attribute): number {
  return is<InterleavedBufferAttribute>(attribute, 'isInterleavedBufferAttribute')
    ? attribute.data.version
    : attribute.version;
}

/**
 * An attribute as packed floats, `size` to a vertex, with any missing components set to `fill`.
 * With `mayShare`, this is the attribute's own array whenever that already has the form.
 */
export function floatsOf(attribute: Attribute, size: number, mayShare: boolean, fill = 0): Float32Array {
  const { array, count, itemSize } = attribute;
  const isPacked = !is<InterleavedBufferAttribute>(attribute, 'isInterleavedBufferAttribute');
  if (isPacked && itemSize === size && array instanceof Float32Array) {
    return mayShare ? array.subarray(0, count * size) : array.slice(0, count * size);
  }
  const floats = new Float32Array(count * size).fill(fill);
  // These undo normalisation, interleaving and half precision.
  const getters = [attribute.getX, attribute.getY, attribute.getZ, attribute.getW].slice(0, Math.min(size, itemSize));
  getters.forEach((get, component) => {
    for (let vertex = 0; vertex < count; vertex++) floats[vertex * size + component] = get.call(attribute, vertex);
  });
  return floats;
}

export function allFinite(values: Float32Array | Float64Array): boolean {
  // x − x is 0 for a finite x and NaN otherwise.
  let residue = 0;
  for (let i = 0; i < values.length; i++) residue += values[i] - values[i];
  return residue === 0;
}

/** The same array if it is finite, or else a copy with zeros in place of what is not. */
export function finiteOrZero(values: Float32Array): Float32Array {
  return allFinite(values) ? values : values.map((value) => (Number.isFinite(value) ? value : 0));
}

/** The items of the listed vertices, in order. */
export function gatherVertices(values: Float32Array, size: number, vertices: Uint32Array): Float32Array {
  const gathered = new Float32Array(vertices.length * size);
  for (let i = 0; i < vertices.length; i++) {
    for (let component = 0; component < size; component++)
      gathered[i * size + component] = values[vertices[i] * size + component];
  }
  return gathered;
}
