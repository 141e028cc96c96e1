import { TransportError } from '../errors.js';
import type { Device } from '../verbs/index.js';
import type { Memory, Payload } from './api.js';

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return view instanceof Uint8Array ? view : new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** Checks what came from a caller who may not have a type checker. */
export function checkMemory(memory: Memory): Memory {
  if (ArrayBuffer.isView(memory)) return memory;
  if (memory?.sizeOnly === true && Number.isSafeInteger(memory.byteLength) && memory.byteLength >= 0) return memory;
  throw new TransportError(
    'invalid-argument',
    `expected a typed array, Buffer or DataView, and got ${Object.prototype.toString.call(memory)}; ` +
      'wrap an ArrayBuffer in a Uint8Array, and send an object as JSON text or as the header',
  );
}

const NOTHING = new Uint8Array(0);

export function memoryOf(payload: Payload, device: Device): Memory {
  if (ArrayBuffer.isView(payload)) return payload;
  if (typeof payload === 'string') return payload === '' ? NOTHING : Buffer.from(payload);
  checkMemory(payload);
  if (device.capabilities.sizeOnlyMemory) return payload;
  throw new TransportError('unsupported', `the ${device.provider} provider needs real memory, not a size`);
}

/** Part of some memory, never a copy. */
export function slice(memory: Memory, offset: number, byteLength: number): Memory {
  if (!ArrayBuffer.isView(memory)) return { sizeOnly: true, byteLength };
  if (byteLength === memory.byteLength) return memory;
  return new Uint8Array(memory.buffer, memory.byteOffset + offset, byteLength);
}
