// WebAssembly's operators as OpenCL C. An i32 is a uint, an i64 a ulong and a v128 a uint4. In a template, $0, $1 and $2
// are the operands. F, S, U and the names that begin with wasm_ are in prelude.cl. There is no f64, which a GPU need not have.

/** @typedef {{ type: string, code: string, isTest?: boolean }} Operator */

/** @type {Record<string, string>} */
export const C_TYPES = { i32: 'uint', i64: 'ulong', f32: 'float', v128: 'uint4' };

/** @type {Map<string, Operator>} */
export const OPERATORS = new Map();

/** @param {string} prefix @param {string} type of the result @param {Record<string, string>} templates */
function define(prefix, type, templates, isTest = false) {
  for (const [name, code] of Object.entries(templates)) OPERATORS.set(`${prefix}.${name}`, { type, code, isTest });
}

/** @param {Record<string, string>} symbols @param {(symbol: string) => string} template @param {string} suffix */
const each = (symbols, template, suffix = '') =>
  Object.fromEntries(Object.entries(symbols).map(([name, symbol]) => [name + suffix, template(symbol)]));

const RING = { add: '+', sub: '-', mul: '*' };
const BITS = { and: '&', or: '|', xor: '^' };
const EQUALITY = { eq: '==', ne: '!=' };
const ORDER = { lt: '<', gt: '>', le: '<=', ge: '>=' };
const FLOAT_FUNCTIONS = {
  abs: 'fabs',
  neg: '-',
  sqrt: 'sqrt',
  floor: 'floor',
  ceil: 'ceil',
  trunc: 'trunc',
  nearest: 'rint',
};
const infix = (/** @type {string} */ symbol) => `$0 ${symbol} $1`;

// OpenCL takes a shift's count modulo the width, as WebAssembly does.
for (const [type, signed] of Object.entries({ i32: 'int', i64: 'long' })) {
  define(type, type, {
    ...each({ ...RING, ...BITS, shl: '<<', shr_u: '>>', div_u: '/', rem_u: '%' }, infix),
    shr_s: `as_u${signed}(as_${signed}($0) >> $1)`,
    rotl: 'rotate($0, $1)',
    rotr: 'rotate($0, -$1)',
    clz: 'clz($0)',
    ctz: 'popcount(~$0 & ($0 - 1))',
    popcnt: 'popcount($0)',
  });
  const compareSigned = (/** @type {string} */ symbol) => `as_${signed}($0) ${symbol} as_${signed}($1)`;
  const tests = {
    eqz: '$0 == 0',
    ...each(EQUALITY, infix),
    ...each(ORDER, infix, '_u'),
    ...each(ORDER, compareSigned, '_s'),
  };
  define(type, 'i32', tests, true);
}
define('i32', 'i32', {
  wrap_i64: '(uint)$0',
  extend8_s: '(uint)(int)as_char((uchar)$0)',
  extend16_s: '(uint)(int)as_short((ushort)$0)',
  reinterpret_f32: 'as_uint($0)',
  trunc_sat_f32_s: 'isnan($0) ? 0u : as_uint(convert_int_sat($0))',
  trunc_sat_f32_u: 'isnan($0) ? 0u : convert_uint_sat($0)',
});
define('i64', 'i64', { extend_i32_u: '(ulong)$0', extend_i32_s: '(ulong)(long)as_int($0)' });

define('f32', 'f32', {
  ...each({ ...RING, div: '/' }, infix),
  ...each(FLOAT_FUNCTIONS, (name) => `${name}($0)`),
  copysign: 'copysign($0, $1)',
  min: 'wasm_min($0, $1)',
  max: '-wasm_min(-$0, -$1)',
  convert_i32_s: '(float)as_int($0)',
  convert_i32_u: '(float)$0',
  reinterpret_i32: 'as_float($0)',
});
define('f32', 'i32', each({ ...EQUALITY, ...ORDER }, infix), true);

define('v128', 'v128', { ...each(BITS, infix), not: '~$0', andnot: '$0 & ~$1', bitselect: '($0 & $2) | ($1 & ~$2)' });
define('v128', 'i32', { any_true: '($0.x | $0.y | $0.z | $0.w) != 0' }, true);
define('f32x4', 'v128', {
  ...each({ ...RING, div: '/', ...EQUALITY, ...ORDER }, (symbol) => `U(F($0) ${symbol} F($1))`),
  ...each(FLOAT_FUNCTIONS, (name) => `U(${name}(F($0)))`),
  pmin: 'F($1) < F($0) ? $1 : $0',
  pmax: 'F($0) < F($1) ? $1 : $0',
  splat: '(uint4)(as_uint($0))',
  convert_i32x4_s: 'U(convert_float4(S($0)))',
  convert_i32x4_u: 'U(convert_float4($0))',
});
define('i32x4', 'v128', {
  ...each(RING, infix),
  ...each(EQUALITY, (symbol) => `U($0 ${symbol} $1)`),
  ...each(ORDER, (symbol) => `U($0 ${symbol} $1)`, '_u'),
  ...each(ORDER, (symbol) => `U(S($0) ${symbol} S($1))`, '_s'),
  ...each({ min: 'min', max: 'max' }, (name) => `${name}($0, $1)`, '_u'),
  ...each({ min: 'min', max: 'max' }, (name) => `U(${name}(S($0), S($1)))`, '_s'),
  neg: '-$0',
  shl: '$0 << $1',
  shr_u: '$0 >> $1',
  shr_s: 'U(S($0) >> as_int($1))',
  splat: '(uint4)($0)',
  extend_low_i16x8_u: 'convert_uint4(as_ushort8($0).lo)',
});
define('i16x8', 'v128', {
  extend_low_i8x16_u: 'U(convert_ushort8(as_uchar16($0).lo))',
  narrow_i32x4_s: 'U(convert_short8_sat((int8)(S($0), S($1))))',
});
define('i8x16', 'v128', { narrow_i16x8_s: 'U(convert_char16_sat((short16)(as_short8($0), as_short8($1))))' });
define('i32x4', 'i32', { bitmask: 'wasm_bitmask4($0)' }, true);
define('i8x16', 'i32', { bitmask: 'wasm_bitmask16($0)' }, true);

/** @param {number} lane @param {string} value */
export const withLane = (lane, value) =>
  `(uint4)(${[0, 1, 2, 3].map((at) => (at === lane ? value : `$0.s${at}`)).join(', ')})`;

/** A shuffle of whole 32-bit lanes costs a GPU nothing. @param {number[]} bytes */
function shuffle(bytes) {
  const isOfLanes = bytes.every((byte, at) => byte === (bytes[at & ~3] & ~3) + (at & 3));
  if (isOfLanes)
    return `(uint4)(${[0, 4, 8, 12].map((at) => `$${bytes[at] >> 4}.s${(bytes[at] >> 2) & 3}`).join(', ')})`;
  return `U((uchar16)(${bytes.map((byte) => `as_uchar16($${byte >> 4}).s${(byte & 15).toString(16)}`).join(', ')}))`;
}

/** Those that name lanes. @type {Record<string, (lanes: number[]) => Operator>} */
const LANE_OPERATORS = {
  'i32x4.extract_lane': ([lane]) => ({ type: 'i32', code: `$0.s${lane}` }),
  'f32x4.extract_lane': ([lane]) => ({ type: 'f32', code: `as_float($0.s${lane})` }),
  'i32x4.replace_lane': ([lane]) => ({ type: 'v128', code: withLane(lane, '$1') }),
  'f32x4.replace_lane': ([lane]) => ({ type: 'v128', code: withLane(lane, 'as_uint($1)') }),
  'i64x2.replace_lane': ([lane]) => ({
    type: 'v128',
    code: `(uint4)(${lane ? '$0.lo, as_uint2($1)' : 'as_uint2($1), $0.hi'})`,
  }),
  'i8x16.shuffle': (bytes) => ({ type: 'v128', code: shuffle(bytes) }),
};

/** @param {string} opcode @param {string[]} immediates @returns {Operator | undefined} */
export function operatorFor(opcode, immediates) {
  return OPERATORS.get(opcode) ?? LANE_OPERATORS[opcode]?.(immediates.map(Number));
}

/** The bits of a float as the text format writes it. @param {string} text */
function floatBits(text) {
  const [, sign, payload] = /^(-?)nan(?::(0x\w+))?$/.exec(text) ?? [];
  if (sign !== undefined) return (sign ? 0xff800000 : 0x7f800000) + Number(payload ?? 0x400000);
  return new Uint32Array(Float32Array.of(Number(text.replace('inf', 'Infinity'))).buffer)[0];
}

/** @type {Record<string, (immediates: string[]) => { type: string, code: string }>} */
export const CONSTANTS = {
  'i32.const': ([text]) => ({ type: 'i32', code: `${Number(text) >>> 0}u` }),
  'i64.const': ([text]) => ({ type: 'i64', code: `${BigInt.asUintN(64, BigInt(text))}ul` }),
  'f32.const': ([text]) => ({ type: 'f32', code: `as_float(0x${floatBits(text).toString(16)}u)` }),
  'v128.const': ([, ...lanes]) => ({ type: 'v128', code: `((uint4)(${lanes.map((lane) => `${lane}u`).join(', ')}))` }),
};
