// Translates a WebAssembly module to OpenCL C that computes the same bits. docs/gpus.md says how.
import { readFileSync } from 'node:fs';
import { AddressSpaces } from './address-spaces.js';
import { FunctionWriter } from './function.js';
import { C_TYPES, CONSTANTS } from './opcodes.js';
import { atomsIn, headed, listsIn, parseModule } from './parse.js';

/** OpenCL has no recursion, so a function gets a copy for each depth up to this. A deeper call traps. */
const MAX_DEPTH = 2;
/** A longer function is inlined only if it has one caller, which keeps the program small and quick to compile. */
const MAX_INLINED_LINES = 150;
/** Where the state seems to be: above the module's static data, and below all that the tracer's heap hands out. */
const STATE_ADDRESS = 0x80000;

/** @param {string} name */
const identifier = (name) => name.replace(/\W+/g, '_');

/** @param {import('./parse.js').List} list @returns {string[]} */
const callsIn = (list) => [...headed(list, 'call').map(([, name]) => String(name)), ...listsIn(list).flatMap(callsIn)];

/** @param {string} type */
function cType(type) {
  if (!C_TYPES[type]) throw new Error(`scripts/opencl cannot translate a value of type ${type}`);
  return C_TYPES[type];
}

/** The functions and globals that the entry point reaches. */
export class Program {
  spaces = new AddressSpaces();
  accesses = { private: 0, shared: 0, either: 0 };
  /** Each after those that it calls. @type {Map<string, FunctionWriter>} */
  functions = new Map();
  /** @type {Map<string, import('./function.js').Value & { field: string, initial: string }>} */
  globals = new Map();
  #started = 0;

  /** @param {import('./parse.js').Module} module */
  constructor(module) {
    this.module = module;
    this.stateGlobal = module.imports.get('state');
    this.calls = new Map(Array.from(module.functions, ([name, { body }]) => [name, callsIn(body)]));
  }

  /** Undefined if the recursion is too deep. @param {string} name @param {string[]} callers */
  callee(name, callers) {
    const source = this.module.functions.get(name);
    if (!source) throw new Error(`a GPU cannot call the import ${name}`);
    const reached = new Set(this.calls.get(name));
    for (const each of reached) for (const next of this.calls.get(each) ?? []) reached.add(next);
    const cycle = [...callers.filter((caller) => reached.has(caller)), name];
    if (cycle.filter((caller) => caller === name).length > MAX_DEPTH) return undefined;
    const key = cycle.join(' ');
    if (!this.functions.has(key)) {
      const writer = new FunctionWriter(this, source, `f${this.#started++}${identifier(name)}`, cycle);
      writer.write();
      this.functions.set(key, writer);
    }
    return this.functions.get(key);
  }

  /** Each lane has its own. @param {string} name */
  global(name) {
    const source = this.module.globals.get(name);
    if (!source) throw new Error(`a GPU cannot read the import ${name}`);
    const field = `g${this.globals.size}${identifier(name)}`;
    const initial = CONSTANTS[String(source.initial[0])](atomsIn(source.initial)).code;
    const global = this.globals.get(name) ?? { type: source.type, code: `lane->${field}`, id: name, field, initial };
    if (initial !== '0u') this.spaces.define(name, 'other', []);
    this.globals.set(name, global);
    return global;
  }
}

/** @param {FunctionWriter} writer */
function functionSource({ name, params, result, variables, lines, callSites }) {
  const declared = params.map(({ type, code }) => `, ${cType(type)} ${code}`).join('');
  const inlining = lines.length > MAX_INLINED_LINES && callSites > 1 ? '__attribute__((noinline)) ' : '';
  return [
    `${inlining}static ${result ? cType(result.type) : 'void'} ${name}(global uchar *heap, Lane *lane${declared}) {`,
    ...variables.slice(params.length).map(({ type, code }) => `${cType(type)} ${code} = 0;`),
    ...lines.map((line) => (typeof line === 'string' ? line : line())),
    '}\n',
  ].join('\n');
}

/**
 * The program has one kernel, `run(heap, argument)`. Each work-item calls the export `entry` with the argument, which is an
 * address in the heap, and with its own number. If it traps, the word at `trapOffset` from that address becomes 1.
 * @param {Uint8Array} binary
 * @param {{ entry: string, stateBytes: number, trapOffset: number }} options The imported global
 *   `state` holds the address of a work-item's `stateBytes` of private memory, which are not cleared.
 */
export function translate(binary, { entry, stateBytes, trapOffset }) {
  const module = parseModule(binary);
  const program = new Program(module);
  const main = /** @type {FunctionWriter} */ (program.callee(module.exports.get(entry) ?? entry, []));
  program.spaces.solve();
  const globals = [...program.globals.values()];
  const macros = {
    STATE_ADDRESS: `${STATE_ADDRESS}u`,
    STATE_BYTES: `${stateBytes}u`,
    GLOBALS: globals.map(({ type, field }) => `${cType(type)} ${field};`).join(' '),
  };
  const source = [
    '// Generated from the kernel by scripts/opencl.',
    ...Object.entries(macros).map(([name, text]) => `#define ${name} ${text}`),
    readFileSync(new URL('./prelude.cl', import.meta.url), 'utf8'),
    ...Array.from(program.functions.values(), functionSource),
    'kernel void run(global uchar *heap, uint argument) {',
    'Lane own, *lane = &own;',
    'lane->has_trapped = 0;',
    ...globals.map(({ code, initial }) => `${code} = ${initial};`),
    `${main.name}(heap, lane, argument, (uint)get_global_id(0));`,
    `if (lane->has_trapped) atomic_or((volatile global uint *)(heap + argument + ${trapOffset}u), 1u);`,
    '}\n',
  ].join('\n');
  return { source, accesses: program.accesses };
}
