import type { Size } from './pixels.js';

/** What a mantissa is worth at each exponent. Exponent 0 is black. */
const SCALES = Float32Array.from({ length: 256 }, (_, exponent) => (exponent === 0 ? 0 : 2 ** (exponent - 136)));
const RUN = 128;
const MAX_HEADER_BYTES = 65_536;

export function readRadianceHeader(bytes: Buffer): Size & { length: number; topRowFirst: boolean } {
  const resolution = /^([-+])Y\s+(\d+)\s+\+X\s+(\d+)[ \r]*\n/m.exec(bytes.toString('latin1', 0, MAX_HEADER_BYTES));
  if (!resolution) throw new Error('no resolution line');
  const [line, sign, height, width] = resolution;
  return {
    width: Number(width),
    height: Number(height),
    length: resolution.index + line.length,
    topRowFirst: sign === '-',
  };
}

/**
 * The pixels of a Radiance HDR file, as linear rgba from the top row down. three's HDRLoader reads every level
 * 0.4% too bright, and takes a truncated file's missing rows for black.
 */
export function decodeRadiance(body: Uint8Array, { width, height }: Size): Float32Array {
  const rgba = new Float32Array(4 * width * height);
  const rgbe = new Uint8Array(4 * width);
  for (let row = 0, offset = 0; row < height; row++) {
    const isPacked =
      body[offset] === 2 && body[offset + 1] === 2 && 256 * body[offset + 2] + body[offset + 3] === width;
    if (!isPacked) rgbe.set(body.subarray(offset, offset + rgbe.length));
    offset = isPacked ? unpackRow(body, offset + 4, rgbe) : offset + rgbe.length;
    if (offset > body.length) throw new Error('the file is truncated');
    expandRow(rgbe, rgba, row * rgbe.length);
  }
  return rgba;
}

/** Each channel in turn is a series of runs and literal stretches. Gives the offset of the next row. */
function unpackRow(body: Uint8Array, start: number, rgbe: Uint8Array): number {
  let offset = start;
  for (let channel = 0; channel < 4; channel++) {
    for (let at = channel; at < rgbe.length; ) {
      const code = body[offset++];
      if (!code) throw new Error(offset > body.length ? 'the file is truncated' : 'a run is empty');
      if (code > RUN) for (let i = RUN, value = body[offset++]; i < code; i++, at += 4) rgbe[at] = value;
      else for (let i = 0; i < code; i++, at += 4) rgbe[at] = body[offset++];
    }
  }
  return offset;
}

function expandRow(rgbe: Uint8Array, rgba: Float32Array, start: number): void {
  for (let i = 0; i < rgbe.length; i += 4) {
    const scale = SCALES[rgbe[i + 3]];
    rgba[start + i] = rgbe[i] * scale;
    rgba[start + i + 1] = rgbe[i + 1] * scale;
    rgba[start + i + 2] = rgbe[i + 2] * scale;
    rgba[start + i + 3] = 1;
  }
}
