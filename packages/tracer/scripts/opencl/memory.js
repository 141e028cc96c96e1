// Loads and stores, each in the address space that address-spaces.js finds for it.
import { STORED } from './address-spaces.js';
import { withLane } from './opcodes.js';
import { atomsIn } from './parse.js';

/**
 * @typedef {import('./function.js').FunctionWriter} FunctionWriter
 * @typedef {import('./function.js').Value} Value
 * @typedef {import('./parse.js').List} List
 */

/**
 * In a load's `code`, @ is what was read, and $0 the vector that takes a lane. In a store's, $0 is the value.
 * @type {Record<string, (lane: number) => { bytes: number, code: string, type?: string }>}
 */
const ACCESSES = {
  'i32.load': () => ({ bytes: 4, type: 'i32', code: '@' }),
  'i32.load8_u': () => ({ bytes: 1, type: 'i32', code: '@' }),
  'i32.load16_u': () => ({ bytes: 2, type: 'i32', code: '@' }),
  'i64.load': () => ({ bytes: 8, type: 'i64', code: 'as_ulong(@)' }),
  'i64.load32_u': () => ({ bytes: 4, type: 'i64', code: '@' }),
  'f32.load': () => ({ bytes: 4, type: 'f32', code: 'as_float(@)' }),
  'v128.load': () => ({ bytes: 16, type: 'v128', code: '@' }),
  'v128.load32_splat': () => ({ bytes: 4, type: 'v128', code: '(uint4)(@)' }),
  'v128.load32_zero': () => ({ bytes: 4, type: 'v128', code: '(uint4)(@, 0u, 0u, 0u)' }),
  'v128.load64_zero': () => ({ bytes: 8, type: 'v128', code: '(uint4)(@, 0u, 0u)' }),
  'v128.load32_lane': (lane) => ({ bytes: 4, type: 'v128', code: withLane(lane, '@') }),
  'i32.store': () => ({ bytes: 4, code: '$0' }),
  'i32.store8': () => ({ bytes: 1, code: '(uchar)$0' }),
  'i32.store16': () => ({ bytes: 2, code: '(ushort)$0' }),
  'i64.store': () => ({ bytes: 8, code: 'as_uint2($0)' }),
  'i64.store32': () => ({ bytes: 4, code: '(uint)$0' }),
  'f32.store': () => ({ bytes: 4, code: 'as_uint($0)' }),
  'v128.store': () => ({ bytes: 16, code: '$0' }),
  'v128.store32_lane': (lane) => ({ bytes: 4, code: `$0.s${lane}` }),
};

/** @param {List} list */
function immediatesOf(list) {
  const atoms = atomsIn(list);
  const named = (/** @type {string} */ name) => atoms.find((atom) => atom.startsWith(`${name}=`))?.split('=')[1];
  return {
    offset: Number(named('offset') ?? 0),
    align: Number(named('align') ?? Infinity),
    lane: Number(atoms.at(-1)),
  };
}

/** @param {FunctionWriter} out @param {Value} address */
function spaceOf({ program }, address) {
  const space = program.spaces.spaceOf(address.id);
  program.accesses[space]++;
  return space.toUpperCase();
}

/** The first arguments of the prelude's accessors. @param {FunctionWriter} out @param {Value} address */
const placeOf = (out, address, offset = 0) => `heap, lane, ${spaceOf(out, address)}, ${address.code}, ${offset}u`;

/** @type {import('./function.js').Instruction} */
function access(out, list) {
  const { offset, align, lane } = immediatesOf(list);
  const { bytes, code, type } = ACCESSES[String(list[0])](lane);
  if (align < Math.min(bytes, 4))
    throw new Error(`${out.source.name} has a ${list[0]} that is aligned to only ${align}`);
  const width = align < bytes ? `${bytes}_by_words` : bytes;
  const [address, value] = out.operands(list);
  const filled = code.replaceAll('$0', value?.code);
  if (type) {
    const load = () => filled.replace('@', `load${width}(${placeOf(out, address, offset)})`);
    return out.compute(type, load, 'other', value ? [STORED, value.id] : [STORED]);
  }
  out.program.spaces.define(STORED, 'other', [value.id]);
  out.lines.push(() => `store${width}(${placeOf(out, address, offset)}, ${filled});`);
}

/** @type {Record<string, import('./function.js').Instruction>} */
export const MEMORY_INSTRUCTIONS = {
  ...Object.fromEntries(Object.keys(ACCESSES).map((opcode) => [opcode, access])),
  'memory.copy'(out, list) {
    const [to, from, bytes] = out.operands(list);
    out.lines.push(() => `wasm_copy(${placeOf(out, to)}, ${spaceOf(out, from)}, ${from.code}, ${bytes.code});`);
  },
  'memory.fill'(out, list) {
    const [to, byte, bytes] = out.operands(list);
    out.lines.push(() => `wasm_fill(${placeOf(out, to)}, ${byte.code}, ${bytes.code});`);
  },
  // Only what work-items share is worth an atomic.
  'i32.atomic.rmw.add'(out, list) {
    const [address, value] = out.operands(list);
    const pointer = `(volatile global uint *)(heap + ${address.code} + ${immediatesOf(list).offset}u)`;
    return out.compute('i32', `atomic_add(${pointer}, ${value.code})`, 'other', [STORED]);
  },
};
