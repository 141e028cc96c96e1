import { TransportError } from '../errors.js';
import type { Device } from '../verbs/index.js';
import { bytesOf, checkMemory, type Memory, NO_BYTES } from '../verbs/memory.js';
import type { Payload } from './api.js';
import { Kind, MAX_BODY_BYTES, MAX_HEADER_BYTES, type OutgoingRecord } from './link/wire.js';

export function memoryOf(payload: Payload, device: Device): Memory {
  if (typeof payload !== 'string') return checkMemory(payload, device);
  return payload === '' ? NO_BYTES : Buffer.from(payload);
}

/** The record that carries, or offers, a caller's message. Throws if the message is past a limit. */
export function encodeMessage(
  id: number,
  flags: number,
  reference: number,
  memory: Memory,
  header: unknown,
  eagerThreshold: number,
): OutgoingRecord {
  const { byteLength } = memory;
  if (byteLength > MAX_BODY_BYTES) {
    throw new TransportError('too-large', `a body of ${byteLength} bytes is past ${MAX_BODY_BYTES}; send it in parts`);
  }
  const json = header === undefined ? '' : headerJson(header);
  const jsonBytes = json === '' ? 0 : Buffer.byteLength(json);
  if (jsonBytes > MAX_HEADER_BYTES) {
    throw new TransportError('too-large', `a header of ${jsonBytes} bytes is past ${MAX_HEADER_BYTES}; use the body`);
  }
  const kind = byteLength <= eagerThreshold ? Kind.eager : Kind.offer;
  const body = kind === Kind.eager && ArrayBuffer.isView(memory) ? bytesOf(memory) : undefined;
  return { kind, flags, id, reference, byteLength, address: 0, json, jsonBytes, body };
}

function headerJson(header: unknown): string {
  try {
    return JSON.stringify(header) ?? '';
  } catch (cause) {
    throw new TransportError('invalid-argument', `a header must be a JSON value: ${(cause as Error).message}`, {
      cause,
    });
  }
}
