// A checkpoint is a header and then records, each of which stands alone. All numbers are little-endian.
//   header: "rayfabric checkpoint 1\n", then the SHA-256 (32 bytes) of everything that decides a pixel
//   record: x, y, width, height, samples (5 × u32), CRC-32 of those and of the sums (u32), the rectangle's sums (f32)
import { createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';
import type { Frame } from '@rayfabric/film';
import type { FrameRequest } from '../api.js';
import { formatOf } from '../coordinator/frames.js';
import { MAX_TILE_SIDE } from '../protocol.js';
import { areaOf, contains, type EvenRect } from '../scheduler/rects.js';

export const SIGNATURE = Buffer.from('rayfabric checkpoint ');
const VERSION = 1;
const FIELD_BYTES = 20;
export const RECORD_HEAD_BYTES = FIELD_BYTES + 4;

/** Nodes, threads, tile size and passes are left out, as they change no pixel. */
export function headerFor(request: FrameRequest, { x, y, width, height }: Frame): Buffer {
  const { manifest } = request;
  const { aovs: layers, ...others } = request.settings;
  const settings = { ...others, layers };
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  const identity = [manifest.version, manifest.root, given.sort(), [x, y, width, height], formatOf(request)];
  const digest = createHash('sha256').update(JSON.stringify(identity)).digest();
  return Buffer.concat([SIGNATURE, Buffer.from(`${VERSION}\n`), digest]);
}

export function encodeRecord(frame: Frame, { rect, samples }: EvenRect): Uint8Array[] {
  const head = Buffer.alloc(RECORD_HEAD_BYTES);
  const sums = new Uint8Array(frame.read(rect).buffer);
  for (const [index, field] of [rect.x, rect.y, rect.width, rect.height, samples].entries()) {
    head.writeUInt32LE(field, 4 * index);
  }
  head.writeUInt32LE(checksum(head, sums), FIELD_BYTES);
  return [head, sums];
}

/** Undefined if no record of this frame could start so. */
export function decodeHead(head: Buffer, frame: Frame, spp: number): EvenRect | undefined {
  const [x, y, width, height, samples] = [0, 4, 8, 12, 16].map((offset) => head.readUInt32LE(offset));
  const rect = { x, y, width, height };
  const endsABlock = samples === spp || (samples < spp && Number.isInteger(Math.log2(samples)));
  const tileSized = areaOf(rect) > 0 && Math.max(width, height) <= MAX_TILE_SIDE;
  return endsABlock && tileSized && contains(frame, rect) ? { rect, samples } : undefined;
}

export function isIntact(head: Buffer, sums: Uint8Array): boolean {
  return head.readUInt32LE(FIELD_BYTES) === checksum(head, sums);
}

function checksum(head: Buffer, sums: Uint8Array): number {
  return crc32(sums, crc32(head.subarray(0, FIELD_BYTES)));
}
