// Translates one function. Each instruction becomes a statement with a variable of its own, and each branch a goto, so the
// order of evaluation is WebAssembly's. The driver's compiler folds them together again.
import { NULL } from './address-spaces.js';
import { CONTROL_INSTRUCTIONS } from './control.js';
import { MEMORY_INSTRUCTIONS } from './memory.js';
import { CONSTANTS, operatorFor } from './opcodes.js';
import { atomsIn, headed, listsIn } from './parse.js';

/**
 * @typedef {import('./parse.js').List} List
 * @typedef {{ code: string, type: string, id: string }} Value `id` names it to the address spaces.
 * @typedef {string | (() => string)} Line A function is called once the address spaces are known.
 * @typedef {(out: FunctionWriter, list: List) => Value | undefined | void} Instruction
 */

/** @param {List} list @returns {boolean} */
const setsLocal = (list) => list[0] === 'local.tee' || list[0] === 'local.set' || listsIn(list).some(setsLocal);

export class FunctionWriter {
  /** @type {Line[]} */
  lines = [];
  /** The parameters come first. @type {Value[]} */
  variables = [];
  mayTrap = false;
  callSites = 0;
  /** @type {Map<string, Value>} */
  #locals = new Map();
  /** Where a branch to each label goes, and what takes its value. @type {Map<string, { label: string, result?: Value }>} */
  #targets = new Map();
  #labels = 0;

  /**
   * @param {import('./translate.js').Program} program
   * @param {import('./parse.js').WasmFunction} source
   * @param {string} name in C
   * @param {string[]} callers those of its cycle of calls that are running while it does, itself last
   */
  constructor(program, source, name, callers) {
    this.program = program;
    this.source = source;
    this.name = name;
    this.callers = callers;
    for (const local of [...source.params, ...source.locals]) this.#locals.set(local.name, this.variable(local.type));
    this.params = this.variables.slice(0, source.params.length);
    this.result = source.result ? this.variable(source.result) : undefined;
  }

  write() {
    this.assign(this.result, this.sequence(this.source.body));
    this.lines.push(this.returnStatement);
  }

  get returnStatement() {
    return this.result ? `return ${this.result.code};` : 'return;';
  }

  /** @param {string} type @returns {Value} */
  variable(type) {
    const code = `v${this.variables.length}`;
    const value = { code, type, id: `${this.name} ${code}` };
    this.variables.push(value);
    return value;
  }

  /** @param {string} type @param {Line} code @param {import('./address-spaces.js').Definition['kind']} kind @param {string[]} from */
  compute(type, code, kind, from) {
    const value = this.variable(type);
    this.lines.push(() => `${value.code} = ${typeof code === 'string' ? code : code()};`);
    // No address survives being a float.
    this.program.spaces.define(value.id, kind, type === 'f32' ? [] : from);
    return value;
  }

  /** @param {Value} value */
  copy({ type, code, id }) {
    return this.compute(type, code, 'copy', [id]);
  }

  /** @param {Value | undefined} target @param {Value | undefined} value */
  assign(target, value) {
    if (!target || !value) return;
    this.lines.push(`${target.code} = ${value.code};`);
    this.program.spaces.define(target.id, 'copy', [value.id]);
  }

  /** @param {List} list */
  local(list) {
    return /** @type {Value} */ (this.#locals.get(String(list[1])));
  }

  /** An operand is copied if a later one could change the local that holds it. @param {List} list */
  operands(list) {
    const operands = listsIn(list).filter(([head]) => head !== 'result');
    return operands.map((operand, index) => {
      const value = this.expression(operand);
      if (!value) throw new Error(`${this.source.name} has an operand that never ends, in a ${list[0]}`);
      const isAtRisk = String(operand[0]).startsWith('local.') && operands.slice(index + 1).some(setsLocal);
      return isAtRisk ? this.copy(value) : value;
    });
  }

  /** Gives the value of the last. @param {List[]} lists */
  sequence(lists) {
    return lists.map((list) => this.expression(list)).at(-1);
  }

  /** @param {List} list @returns {Value | undefined} */
  expression(list) {
    const opcode = String(list[0]);
    const instruction = CONTROL_INSTRUCTIONS[opcode] ?? MEMORY_INSTRUCTIONS[opcode];
    if (instruction) return instruction(this, list) ?? undefined;
    const constant = CONSTANTS[opcode]?.(atomsIn(list));
    if (constant) return { ...constant, id: constant.code === '0u' ? NULL : constant.code };
    const operator = operatorFor(opcode, atomsIn(list));
    if (!operator) throw new Error(`${this.source.name} uses ${opcode}, which scripts/opencl cannot translate`);
    const operands = this.operands(list);
    const code = operator.code.replace(/\$(\d)/g, (_, index) => operands[index].code);
    const kind = opcode === 'i32.add' ? 'sum' : opcode === 'i32.sub' ? 'difference' : 'other';
    return this.compute(operator.type, code, kind, operator.isTest ? [] : operands.map(({ id }) => id));
  }

  /** Opens a block, a loop or an if. @param {List} list */
  open(list) {
    const [type] = headed(list, 'result').map(([, type]) => String(type));
    const target = { label: `L${this.#labels++}`, result: type ? this.variable(type) : undefined };
    if (typeof list[1] === 'string') this.#targets.set(list[1], target);
    return { ...target, body: listsIn(list).filter(([head]) => head !== 'result') };
  }

  /** @param {string} name @param {Value} [value] */
  branch(name, value) {
    const { label, result } = /** @type {{ label: string, result?: Value }} */ (this.#targets.get(name));
    this.assign(result, value);
    this.lines.push(`goto ${label};`);
  }
}
