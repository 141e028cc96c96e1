// A checkpoint is a header and then records, each of which stands alone. All numbers are little-endian.
//   header: "rayfabric checkpoint 2\n", then one line of JSON: the provenance, and the channels of a pixel
//   record: x, y, width, height, samples (5 × u32), CRC-32 of the header, those and the sums (u32), the sums (f32)
// Version 1 has a SHA-256 in place of the JSON, and its CRCs leave the header out.
import type { FileHandle } from 'node:fs/promises';
import { crc32 } from 'node:zlib';
import type { Frame, Rect } from '@rayfabric/film';
import * as v from 'valibot';
import { PROVENANCE, type Provenance } from '../provenance/provenance.js';

const SIGNATURE = 'rayfabric checkpoint ';
const VERSION_1_HEADER_BYTES = 55;
const MAX_HEADER_BYTES = 2 ** 16;
const FIELD_BYTES = 20;
const RECORD_HEAD_BYTES = FIELD_BYTES + 4;
/** Above any tile's sums. It keeps a damaged record from asking for much memory. */
const MAX_RECORD_BYTES = 2 ** 28;
const HEADER = v.pipe(v.string(), v.parseJson(), v.object({ provenance: PROVENANCE, channels: v.number() }));

/** What it takes to read the records. */
export interface Layout {
  headerBytes: number;
  headerCrc: number;
  channels: number;
}

export type Header =
  | ({ kind: 'current'; provenance: Provenance } & Layout)
  | ({ kind: 'version-1' } & Omit<Layout, 'channels'>)
  /** A crash can leave the start of a header, or zeros where it was to be. */
  | { kind: 'empty' }
  /** Of a later version, or damaged. */
  | { kind: 'unknown' }
  /** Not a checkpoint. */
  | { kind: 'foreign' };

export interface TileRecord {
  rect: Rect;
  samples: number;
  sums: Float32Array;
}

export function encodeHeader(provenance: Provenance, channels: number): Buffer {
  return Buffer.from(`${SIGNATURE}2\n${JSON.stringify({ provenance, channels })}\n`);
}

export async function readHeader(file: FileHandle): Promise<Header> {
  const { buffer, bytesRead } = await file.read(Buffer.alloc(MAX_HEADER_BYTES), 0, MAX_HEADER_BYTES, 0);
  const [first, json, rest] = buffer.toString('utf8', 0, bytesRead).split('\n', 3);
  if (!buffer.some(Boolean) || (json === undefined && `${SIGNATURE}2`.startsWith(first))) return { kind: 'empty' };
  if (first === `${SIGNATURE}1`) {
    const headerBytes = VERSION_1_HEADER_BYTES;
    return bytesRead > headerBytes ? { kind: 'version-1', headerBytes, headerCrc: 0 } : { kind: 'empty' };
  }
  if (first !== `${SIGNATURE}2`) return { kind: first.startsWith(SIGNATURE) ? 'unknown' : 'foreign' };
  if (rest === undefined) return { kind: 'empty' };
  const { success, output } = v.safeParse(HEADER, json);
  if (!success) return { kind: 'unknown' };
  const headerBytes = buffer.indexOf('\n', first.length + 1) + 1;
  return { kind: 'current', ...output, headerBytes, headerCrc: crc32(buffer.subarray(0, headerBytes)) };
}

export const recordBytes = ({ width, height }: Rect, channels: number): number =>
  RECORD_HEAD_BYTES + 4 * width * height * channels;

/** Every pixel of `rect` must hold `samples`. */
export function encodeRecord(frame: Frame, rect: Rect, samples: number, headerCrc: number): Uint8Array[] {
  const head = Buffer.alloc(RECORD_HEAD_BYTES);
  const sums = new Uint8Array(frame.read(rect).buffer);
  for (const [index, field] of [rect.x, rect.y, rect.width, rect.height, samples].entries()) {
    head.writeUInt32LE(field, 4 * index);
  }
  head.writeUInt32LE(checksum(head, sums, headerCrc), FIELD_BYTES);
  return [head, sums];
}

/** The intact records, up to a torn end. One with damaged sums costs only its own tile. */
export async function* readRecords(file: FileHandle, layout: Layout): AsyncGenerator<TileRecord> {
  const head = Buffer.alloc(RECORD_HEAD_BYTES);
  const fill = async (bytes: Uint8Array, at: number): Promise<boolean> =>
    (await file.read(bytes, 0, bytes.length, at)).bytesRead === bytes.length;

  for (let at = layout.headerBytes; await fill(head, at); ) {
    const [x, y, width, height, samples] = [0, 4, 8, 12, 16].map((offset) => head.readUInt32LE(offset));
    const rect = { x, y, width, height };
    const length = recordBytes(rect, layout.channels);
    if (length <= RECORD_HEAD_BYTES || length > MAX_RECORD_BYTES) return;
    const bytes = new Uint8Array(length - RECORD_HEAD_BYTES);
    if (!(await fill(bytes, at + RECORD_HEAD_BYTES))) return;
    at += length;
    if (head.readUInt32LE(FIELD_BYTES) === checksum(head, bytes, layout.headerCrc)) {
      yield { rect, samples, sums: new Float32Array(bytes.buffer) };
    }
  }
}

function checksum(head: Buffer, sums: Uint8Array, headerCrc: number): number {
  return crc32(sums, crc32(head.subarray(0, FIELD_BYTES), headerCrc));
}
