// Turns what kernel/shared.ts exports into TypeScript, with the offsets and values that the compiler gave it.

import { ElementKind } from 'assemblyscript';
import binaryen from 'assemblyscript/binaryen';

/** Records are as long as `bytesOf` in kernel/memory.ts says. */
const RECORD_ALIGNMENT = 16;

const PRELUDE = `// Generated from kernel/shared.ts.

export interface Layout<Fields> {
  bytes: number;
  offsets: Readonly<Record<keyof Fields, number>>;
  write(view: DataView, at: number, fields: Fields): void;
}

function setVector(view: DataView, at: number, lanes: ArrayLike<number>): void {
  for (let lane = 0; lane < 4; lane++) view.setFloat32(at + 4 * lane, lane < lanes.length ? lanes[lane] : 0, true);
}`;

/**
 * A field's type in TypeScript, and the statement that stores it. Whatever else a field holds is 32 bits of integer.
 * @param {{ name: string, offset: number, type: string }} field
 */
function accessOf({ name, offset, type }) {
  const [at, value] = [`at + ${offset}`, `fields.${name}`];
  if (type === 'v128') return { type: 'ArrayLike<number>', store: `setVector(view, ${at}, ${value})` };
  if (type === 'f32') return { type: 'number', store: `view.setFloat32(${at}, ${value}, true)` };
  if (type === 'bool') return { type: 'boolean', store: `view.setUint8(${at}, Number(${value}))` };
  if (/^[iuf](8|16|64)$/.test(type)) throw new Error(`JavaScript has no writer for ${name}, which is a ${type}`);
  return { type: 'number', store: `view.setUint32(${at}, ${value}, true)` };
}

/**
 * @param {string} name
 * @param {any} record the compiler's `Class`
 */
function recordSource(name, record) {
  const fields = [...record.members.values()]
    .map((member) => member.instance)
    .filter((property) => property?.isField)
    .map(({ name, memoryOffset, type }) => ({ name, offset: memoryOffset, type: type.toString() }));
  const constant = name.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toUpperCase();
  return `export interface ${name}Fields {
${fields.map((field) => `  ${field.name}: ${accessOf(field).type};`).join('\n')}
}

export const ${constant}: Layout<${name}Fields> = {
  bytes: ${Math.ceil(record.nextMemoryOffset / RECORD_ALIGNMENT) * RECORD_ALIGNMENT},
  offsets: { ${fields.map(({ name, offset }) => `${name}: ${offset}`).join(', ')} },
  write(view, at, fields) {
${fields.map((field) => `    ${accessOf(field).store};`).join('\n')}
  },
};`;
}

/**
 * @param {binaryen.Module} module
 * @param {string} name a constant's or an enum member's name inside the compiler
 */
function constantValue(module, name) {
  const { mutable, init } = binaryen.getGlobalInfo(module.getGlobal(name));
  if (mutable) throw new Error(`${name} is shared with JavaScript, but the compiler cannot work it out`);
  return /** @type {binaryen.ConstInfo} */ (binaryen.getExpressionInfo(init)).value;
}

/**
 * @param {any} program the compiler's `Program`
 * @param {binaryen.Module} module what it compiled to, before the optimiser drops its constants
 */
export function layoutSource(program, module) {
  const parts = [...program.filesByName.get('shared').exports].map(([name, element]) => {
    if (element.kind === ElementKind.ClassPrototype) {
      return recordSource(name, program.resolver.resolveClass(element, null));
    }
    if (element.kind !== ElementKind.Enum)
      return `export const ${name} = ${constantValue(module, element.internalName)};`;
    const values = [...element.members].map(([key, member]) => `${key}: ${constantValue(module, member.internalName)}`);
    return `export const ${name} = { ${values.join(', ')} } as const;`;
  });
  return `${[PRELUDE, ...parts].join('\n\n')}\n`;
}
