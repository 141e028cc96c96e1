// Cryptomatte 1.2: mattes as ranked pairs of an id and its coverage. The tracer imports this as `@rayfabric/film/cryptomatte`.
import murmur from 'murmurhash';

const EXPONENT_SHIFT = 23;
const KEY_DIGITS = 7;

/** MurmurHash3 of the name's UTF-8, with one bit flipped if it would be a subnormal, infinite or NaN float. */
function bitsOf(name: string): number {
  const hash = murmur.v3(Buffer.from(name));
  const exponent = (hash >>> EXPONENT_SHIFT) & 0xff;
  return (exponent === 0 || exponent === 0xff ? hash ^ (1 << EXPONENT_SHIFT) : hash) >>> 0;
}

const hexOf = (name: string): string => bitsOf(name).toString(16).padStart(8, '0');

export function cryptomatteId(name: string): number {
  return new Float32Array(Uint32Array.of(bitsOf(name)).buffer)[0];
}

/** The header's attributes for a layer such as `CryptoObject`. */
export function cryptomatteAttributes(layer: string, names: readonly string[]): [name: string, text: string][] {
  const manifest = JSON.stringify(Object.fromEntries(names.map((name) => [name, hexOf(name)])));
  const values = { name: layer, hash: 'MurmurHash3_32', conversion: 'uint32_to_float32', manifest };
  return Object.entries(values).map(([field, text]) => [
    `cryptomatte/${hexOf(layer).slice(0, KEY_DIGITS)}/${field}`,
    text,
  ]);
}
