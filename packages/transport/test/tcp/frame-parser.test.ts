import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FrameParser } from '../../src/providers/tcp/frame-parser.js';
import { frame, HEADER_BYTES, OPCODE, TYPE } from './raw-peer.js';

const PAYLOAD_LIMITS = {
  [TYPE.control]: 2 ** 16,
  [TYPE.request]: 2 ** 20,
  [TYPE.data]: 2 ** 20,
  [TYPE.response]: 2 ** 20,
};

/** Feeds the stream in pieces of the given sizes, in turn, through one buffer that is overwritten as a socket's is. */
function parse(stream, sizes) {
  const frames = [];
  let open = {};
  const parser = new FrameParser({
    begin(header) {
      // These two share their bytes with `compare`.
      const { rowBytes: _rowBytes, stride: _stride, ...fields } = header;
      open = { fields, pieces: [] };
    },
    payload: (bytes) => open.pieces.push(Buffer.from(bytes)),
    end: () => frames.push({ fields: open.fields, payload: Buffer.concat(open.pieces) }),
  });
  const landing = Buffer.alloc(Math.max(...sizes) + HEADER_BYTES);
  try {
    for (let at = 0, turn = 0; at < stream.length; turn++) {
      const length = stream.copy(landing.fill(0xee), 0, at, at + sizes[turn % sizes.length]);
      parser.push(landing, length);
      at += length;
    }
    return { frames };
  } catch (error) {
    return { frames, code: error.code ?? error };
  }
}

const byte = fc.nat(255);
const word = fc.nat(2 ** 32 - 1);
const anyFrame = fc
  .record({
    ...{ type: fc.constantFrom(...Object.values(TYPE)), code: fc.nat(OPCODE.fetchAdd), flags: byte, attempt: byte },
    ...{ to: word, from: word, sequence: word, length: word, immediate: word, rkey: word },
    ...{
      remoteAddress: fc.maxSafeNat(),
      operand: fc.bigInt(0n, 2n ** 64n - 1n),
      bytes: fc.uint8Array({ maxLength: 200, size: 'max' }),
    },
  })
  .map(({ bytes, operand, ...fields }) => {
    const payload = Buffer.from(fields.type in PAYLOAD_LIMITS ? bytes : []);
    const isAtomic = fields.type === TYPE.request && fields.code >= OPCODE.compareSwap;
    const words = isAtomic ? { operand, compare: operand / 3n } : { operand: 0n, compare: 0n };
    return { fields: { ...fields, ...words, payloadBytes: payload.length }, payload };
  });
const someFrames = fc.array(anyFrame, { maxLength: 8 });
const pieceSizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
const encode = (frames) => Buffer.concat(frames.map(({ fields, payload }) => frame(fields, payload)));

test('frames come out as they went in, however the stream is cut', () => {
  const property = fc.property(someFrames, pieceSizes, (frames, sizes) => {
    expect(parse(encode(frames), sizes)).toEqual({ frames });
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a stream that stops short gives only its whole frames', () => {
  const property = fc.property(someFrames, anyFrame, fc.nat(), pieceSizes, (frames, last, cut, sizes) => {
    const torn = encode([last]);
    expect(parse(Buffer.concat([encode(frames), torn.subarray(0, cut % torn.length)]), sizes)).toEqual({ frames });
  });
  fc.assert(property, { seed: 2, numRuns: 100 });
});

test('a corrupted stream is parsed or refused, and the same however it is cut', () => {
  const damage = fc.array(fc.tuple(fc.nat(), byte), { minLength: 1, maxLength: 20 });
  let refused = 0;
  const property = fc.property(someFrames, damage, pieceSizes, (frames, changes, sizes) => {
    const stream = encode(frames);
    for (const [at, value] of changes) stream[at % stream.length] = value;
    const outcome = parse(stream, sizes);
    expect([undefined, 'protocol-violation']).toContain(outcome.code);
    expect(outcome).toEqual(parse(stream, [stream.length + 1]));
    if (outcome.code) refused++;
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
  expect(refused).toBeGreaterThan(20);
});

test('each type may claim its limit and no more, and an unknown type nothing', () => {
  const verdict = (type, payloadBytes) => parse(frame({ type, payloadBytes }), [HEADER_BYTES]).code;
  for (let type = 0; type < 256; type++) {
    const limit = PAYLOAD_LIMITS[type] ?? 0;
    expect(verdict(type, limit)).toBe(Object.values(TYPE).includes(type) ? undefined : 'protocol-violation');
    for (const claim of [limit + 1, 2 ** 31, 2 ** 32 - 1]) expect(verdict(type, claim)).toBe('protocol-violation');
  }
});
