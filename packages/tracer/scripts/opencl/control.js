// Blocks, branches, calls and variables.
import { STATE } from './address-spaces.js';
import { atomsIn, listsIn } from './parse.js';

/** The lane goes back up through every call, and the host is told. @param {import('./function.js').FunctionWriter} out */
function trap(out) {
  out.mayTrap = true;
  out.lines.push('lane->has_trapped = 1;', out.returnStatement);
}

/** @type {Record<string, import('./function.js').Instruction>} */
export const CONTROL_INSTRUCTIONS = {
  nop() {},
  unreachable: trap,
  drop(out, list) {
    out.operands(list);
  },
  block(out, list) {
    const { label, result, body } = out.open(list);
    out.assign(result, out.sequence(body));
    out.lines.push(`${label}:;`);
    return result;
  },
  loop(out, list) {
    const { label, result, body } = out.open(list);
    out.lines.push(`${label}:;`);
    out.assign(result, out.sequence(body));
    return result;
  },
  if(out, list) {
    const { label, result, body } = out.open(list);
    const [condition, then, otherwise = []] = body;
    out.lines.push(`if (${out.expression(condition)?.code}) {`);
    out.assign(result, out.sequence(listsIn(then)));
    out.lines.push('} else {');
    out.assign(result, out.sequence(listsIn(otherwise)));
    out.lines.push('}', `${label}:;`);
    return result;
  },
  br(out, list) {
    out.branch(atomsIn(list)[0], out.operands(list)[0]);
  },
  br_if(out, list) {
    const [condition, value] = out.operands(list).reverse();
    out.lines.push(`if (${condition.code}) {`);
    out.branch(atomsIn(list)[0], value);
    out.lines.push('}');
    return value && out.copy(value);
  },
  br_table(out, list) {
    const [index, value] = out.operands(list).reverse();
    out.lines.push(`switch (${index.code}) {`);
    for (const [place, name] of atomsIn(list).entries()) {
      out.lines.push(place === atomsIn(list).length - 1 ? 'default:' : `case ${place}:`);
      out.branch(name, value);
    }
    out.lines.push('}');
  },
  return(out, list) {
    out.assign(out.result, out.operands(list)[0]);
    out.lines.push(out.returnStatement);
  },
  select(out, list) {
    const [first, second, condition] = out.operands(list);
    return out.compute(first.type, `${condition.code} ? ${first.code} : ${second.code}`, 'copy', [first.id, second.id]);
  },
  call(out, list) {
    const operands = out.operands(list);
    const callee = out.program.callee(atomsIn(list)[0], out.callers);
    if (!callee) {
      trap(out);
      const { result } = out.program.module.functions.get(atomsIn(list)[0]) ?? {};
      return result ? out.variable(result) : undefined;
    }
    callee.callSites++;
    for (const [index, { id }] of callee.params.entries()) out.program.spaces.define(id, 'copy', [operands[index].id]);
    const call = `${callee.name}(${['heap', 'lane', ...operands.map(({ code }) => code)].join(', ')})`;
    const value = callee.result && out.compute(callee.result.type, call, 'copy', [callee.result.id]);
    if (!value) out.lines.push(`${call};`);
    if (callee.mayTrap) out.lines.push(`if (lane->has_trapped) ${out.returnStatement}`);
    out.mayTrap ||= callee.mayTrap;
    return value;
  },
  'local.get': (out, list) => out.local(list),
  'local.set'(out, list) {
    out.assign(out.local(list), out.operands(list)[0]);
  },
  'local.tee'(out, list) {
    out.assign(out.local(list), out.operands(list)[0]);
    return out.local(list);
  },
  'global.get'(out, [, name]) {
    if (name === out.program.stateGlobal) return { code: 'STATE_ADDRESS', type: 'i32', id: STATE };
    return out.copy(out.program.global(String(name)));
  },
  'global.set'(out, list) {
    out.assign(out.program.global(atomsIn(list)[0]), out.operands(list)[0]);
  },
};
