import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeMessage } from '../../src/messaging/encode.js';
import {
  FRAME_HEADER_BYTES,
  frameBytesFor,
  Kind,
  Lane,
  MAX_HEADER_BYTES,
  parseFrame,
  recordBytes,
  signalRecord,
  writeFrameHeader,
  writeRecord,
} from '../../src/messaging/link/wire.js';

const u16 = fc.nat(0xffff);
const u32 = fc.integer({ min: 0, max: 2 ** 32 - 1 });
const headers = fc.record({
  lane: fc.constant(Lane.data),
  sequence: u16,
  granted: u16,
  surrendered: u16,
  acknowledges: fc.boolean(),
  lastCredit: fc.boolean(),
});
const json = fc.option(fc.record({ text: fc.string({ unit: 'grapheme' }), n: fc.nat() }), { nil: undefined });
const records = fc.oneof(
  fc
    .tuple(u32, fc.nat(7), u32, fc.uint8Array({ maxLength: 100, size: 'max' }), json)
    .map((parts) => encodeMessage(...parts, 64)),
  fc.tuple(u32, u32, fc.integer({ min: 0, max: 2 ** 52 })).map((parts) => signalRecord(Kind.accept, ...parts)),
  fc.tuple(fc.integer({ min: Kind.decline, max: Kind.close }), u32).map((parts) => signalRecord(...parts)),
);

/** Exactly as long as the frame, so that reading past its end throws a RangeError. */
function memoryOf(content) {
  const { buffer } = Uint8Array.from(content);
  return { bytes: Buffer.from(buffer), view: new DataView(buffer) };
}

function encode(header, list, filler = 0) {
  const memory = memoryOf(
    Buffer.alloc(
      list.reduce((sum, record) => sum + recordBytes(record), FRAME_HEADER_BYTES),
      filler,
    ),
  );
  writeFrameHeader(memory, header);
  list.reduce((offset, record) => writeRecord(memory, offset, record), FRAME_HEADER_BYTES);
  return memory;
}

test('a frame has the documented bytes', () => {
  const header = {
    lane: Lane.data,
    sequence: 0x0102,
    granted: 3,
    surrendered: 4,
    acknowledges: true,
    lastCredit: true,
  };
  const { bytes } = encode(header, [encodeMessage(5, 2, 6, Buffer.from('hi'), 7, 64)]);
  expect(bytes.toString('hex')).toBe('0003020103000400' + '01020100050000000600000002000000' + '6869370000000000');
});

test('any frame parses to what was written, and shows nothing of what its buffer held before', () => {
  const property = fc.property(headers, fc.array(records), (header, list) => {
    const memory = encode(header, list);
    expect(encode(header, list, 0xff).bytes).toEqual(memory.bytes);
    const { records: parsed, ...parsedHeader } = parseFrame(memory, memory.bytes.length);
    expect(parsedHeader).toEqual(header);
    expect(parsed).toHaveLength(list.length);
    for (const [index, { json, body, ...fields }] of list.entries()) {
      const { bodyOffset, ...found } = parsed[index];
      expect(found).toEqual({ ...fields, header: json ? JSON.parse(json) : undefined });
      if (body) expect([...memory.bytes.subarray(bodyOffset, bodyOffset + body.length)]).toEqual([...body]);
      expect(bodyOffset % 8).toBe(0);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a damaged frame is refused, or stays within its own bytes', () => {
  const outcomes = { refused: 0, parsed: 0 };
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });
  const cuts = fc.oneof(fc.constant(0), fc.nat(24));
  const property = fc.property(
    headers,
    fc.array(records, { maxLength: 4 }),
    damage,
    cuts,
    (header, list, hits, cut) => {
      const { bytes } = encode(header, list);
      for (const [at, value] of hits) bytes[at % bytes.length] = value;
      const length = Math.max(0, bytes.length - cut);
      let frame = { records: [] };
      try {
        frame = parseFrame(memoryOf(bytes.subarray(0, length)), length);
        outcomes.parsed++;
      } catch (error) {
        expect(error.code).toBe('protocol-violation');
        outcomes.refused++;
      }
      for (const { kind, bodyOffset, byteLength } of frame.records) {
        if (kind === Kind.eager) expect(bodyOffset + byteLength).toBeLessThanOrEqual(length);
      }
    },
  );
  fc.assert(property, { seed: 2, numRuns: 3000 });
  expect(Math.min(outcomes.refused, outcomes.parsed)).toBeGreaterThan(200);
});

test.each([0, 1, 100, 8192])('the largest message at a threshold of %i fits one buffer', (threshold) => {
  const record = encodeMessage(1, 0, 0, new Uint8Array(threshold), 'x'.repeat(MAX_HEADER_BYTES - 2), threshold);
  expect(record.kind).toBe(Kind.eager);
  expect(FRAME_HEADER_BYTES + recordBytes(record)).toBe(frameBytesFor(threshold));
});
