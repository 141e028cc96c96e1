// Runs every operator that the translator knows on awkward numbers, as WebAssembly and on the OpenCL device whose index is
// given, and prints those that differ as JSON.
import binaryen from 'assemblyscript/binaryen';
import { findDevices } from '../../../packages/tracer/dist/gpu/host/devices.js';
import { CL, NO_EVENTS, openCl, POINTER_BYTES } from '../../../packages/tracer/dist/gpu/host/opencl.js';
import { BUILD_OPTIONS } from '../../../packages/tracer/dist/gpu/host/program.js';
import { OPERATORS } from '../../../packages/tracer/scripts/opencl/opcodes.js';
import { translate } from '../../../packages/tracer/scripts/opencl/translate.js';

const FLOATS = [
  0,
  -0,
  1,
  -1.5,
  2.5,
  0.1,
  3,
  1e-40,
  -3e-39,
  3e38,
  2 ** 31,
  -(2 ** 31),
  2 ** 32,
  Infinity,
  -Infinity,
  NaN,
];
const WORDS = [...new Uint32Array(Float32Array.from(FLOATS).buffer), 1, 7, 33, 0x8000, 0x12345, 0xffffff80, 0xffffffff];
const CASES = WORDS.length ** 2;
const VECTOR_BYTES = 16;
const INPUT_BYTES = 3 * VECTOR_BYTES;
const INPUTS = 1024;
const OUTPUTS = INPUTS + CASES * INPUT_BYTES;
const WITH_LANES = [
  ...[
    'i32x4.extract_lane 2',
    'f32x4.extract_lane 1',
    'i32x4.replace_lane 3',
    'f32x4.replace_lane 0',
    'i64x2.replace_lane 1',
  ],
  'i8x16.shuffle 4 5 6 7 16 17 18 19 0 1 2 3 28 29 30 31',
  'i8x16.shuffle 3 2 1 0 17 31 5 5 8 9 10 11 20 21 22 12',
];
const TYPES = ['i32', 'i64', 'f32', 'v128'];
const SIGNATURES = [
  ...TYPES.map((a) => [a]),
  ...TYPES.flatMap((a) => TYPES.map((b) => [a, b])),
  ['v128', 'v128', 'v128'],
];

function assemble(body) {
  const module = binaryen.parseText(`(module (import "env" "memory" (memory 64))
    (func (export "run") (param $argument i32) (param $lane i32) (local $in i32) (local $out i32) ${body}))`);
  module.setFeatures(binaryen.Features.SIMD128 | binaryen.Features.NontrappingFPToInt | binaryen.Features.SignExt);
  return module.emitBinary();
}

/** An opcode's name tells how many operands it has, and WebAssembly's validator which types. */
function statementFor(operator, index) {
  const [opcode] = operator.split(' ');
  const isUnary =
    /\.(eqz|c[lt]z|popcnt|wrap|extend|reint|trunc|abs|neg|sqrt|floor|ceil|nearest|conv|not|any|splat|bitmask|extr)/;
  const arity = opcode.endsWith('bitselect') ? 3 : isUnary.test(opcode) ? 1 : 2;
  const type = OPERATORS.get(opcode)?.type ?? (opcode.includes('extract') ? opcode.slice(0, 3) : 'v128');
  // WebAssembly traps on a division by zero.
  const guard = (operand, place, of) =>
    /(div|rem)_u/.test(opcode) && place ? `(${of}.or ${operand} (${of}.const 2))` : operand;
  const statements = SIGNATURES.filter(({ length }) => length === arity).map((types) => {
    const operands = types.map((of, place) =>
      guard(`(${of}.load offset=${VECTOR_BYTES * place} (local.get $in))`, place, type),
    );
    return `(${type}.store offset=${index * CASES * VECTOR_BYTES} (local.get $out) (${operator} ${operands.join(' ')}))`;
  });
  return statements.find((statement) => WebAssembly.validate(assemble(statement)));
}

async function runOnDevice(binary, heap) {
  const cl = openCl();
  const { handle } = findDevices()[Number(process.argv[2] ?? 0)];
  const context = cl.createContext(null, 1, [handle], null, null);
  const { source } = translate(binary, { entry: 'run', stateBytes: VECTOR_BYTES, trapOffset: 0 });
  const program = cl.programFromSource(context, 1, [source], null);
  await cl.build(program, 0, null, BUILD_OPTIONS, null, null);
  const [kernel, queue] = [cl.createKernel(program, 'run'), cl.createQueue(context, handle, 0)];
  const buffer = cl.createBuffer(context, CL.MEM_READ_WRITE, heap.byteLength, null);
  await cl.write(queue, buffer, 1, 0, heap.byteLength, heap, ...NO_EVENTS);
  cl.setBufferArgument(kernel, 0, POINTER_BYTES, [buffer]);
  cl.setNumberArgument(kernel, 1, 4, [0]);
  await cl.launch(queue, kernel, 1, null, [CASES], [1], ...NO_EVENTS);
  await cl.read(queue, buffer, 1, 0, heap.byteLength, heap, ...NO_EVENTS);
}

const operators = [...OPERATORS.keys(), ...WITH_LANES];
const at = (start, stride) => `(i32.add (i32.const ${start}) (i32.mul (local.get $lane) (i32.const ${stride})))`;
const binary = assemble(`(local.set $in ${at(INPUTS, INPUT_BYTES)}) (local.set $out ${at(OUTPUTS, VECTOR_BYTES)})
  ${operators.map(statementFor).join('\n')}`);

const memory = new WebAssembly.Memory({ initial: 64 });
const expected = new Uint32Array(memory.buffer);
for (let word = 0; word < (CASES * INPUT_BYTES) / 4; word++) {
  const [lane, operand, index] = [word % 4, (word >> 2) % 3, Math.floor(word / 12)];
  const choice = [index, Math.floor(index / WORDS.length), 3 * index][operand];
  expected[INPUTS / 4 + word] = WORDS[(choice + 5 * lane) % WORDS.length];
}
const got = expected.slice();
await runOnDevice(binary, got);
const { instance } = await WebAssembly.instantiate(binary, { env: { memory } });
for (let lane = 0; lane < CASES; lane++) instance.exports.run(0, lane);

/** WebAssembly leaves the bits of a NaN that arithmetic makes to the machine. */
const isNan = (bits) => (bits & 0x7fffffff) > 0x7f800000;
const differing = operators.filter((operator, index) => {
  const first = (OUTPUTS + index * CASES * VECTOR_BYTES) / 4;
  const makesNans = /^f32(x4)?\.(add|sub|mul|div|sqrt|floor|ceil|trunc|nearest|min|max)/.test(operator);
  const isSame = (bits, word) => bits === got[first + word] || (makesNans && isNan(bits) && isNan(got[first + word]));
  return !expected.subarray(first, first + 4 * CASES).every(isSame);
});
console.log(JSON.stringify({ operators: operators.length, differing }));
