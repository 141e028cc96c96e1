// Reads a WebAssembly module as the nested lists of its text format.
import binaryen from 'assemblyscript/binaryen';

/**
 * @typedef {Array<string | List>} List
 * @typedef {{ name: string, type: string }} Variable
 * @typedef {{ name: string, params: Variable[], result?: string, locals: Variable[], body: List[] }} WasmFunction
 * @typedef {Variable & { initial: List }} Global
 * @typedef {{ functions: Map<string, WasmFunction>, globals: Map<string, Global>, exports: Map<string, string>, imports: Map<string, string> }} Module
 */

const TOKEN = /\(;.*?;\)|;;.*|\$?"(?:[^"\\]|\\.)*"|[()]|[^\s()]+/g;

/** @param {string} text */
function parseLists(text) {
  /** @type {List[]} */
  const open = [[]];
  for (const [token] of text.matchAll(TOKEN)) {
    if (token.startsWith('(;') || token.startsWith(';;')) continue;
    if (token === '(') open.push([]);
    else if (token === ')') open[open.length - 2].push(/** @type {List} */ (open.pop()));
    else open[open.length - 1].push(token);
  }
  return /** @type {List} */ (open[0][0]);
}

/** @param {List} list */
export const listsIn = (list) => list.filter((item) => Array.isArray(item));
/** Those after the first, which says what the list is. @param {List} list */
export const atomsIn = (list) => list.slice(1).filter((item) => typeof item === 'string');
/** @param {List} list @param {string} head */
export const headed = (list, head) => listsIn(list).filter(([first]) => first === head);

/** @param {List} list @returns {WasmFunction} */
function functionOf(list) {
  const variables = (/** @type {string} */ head) =>
    headed(list, head).map(([, name, type]) => ({ name: String(name), type: String(type) }));
  return {
    name: String(list[1]),
    params: variables('param'),
    result: headed(list, 'result').map(([, type]) => String(type))[0],
    locals: variables('local'),
    body: listsIn(list).filter(([head]) => !['type', 'param', 'result', 'local'].includes(String(head))),
  };
}

/** @param {List} list @returns {Global} */
function globalOf([, name, type, initial]) {
  return { name: String(name), type: String(Array.isArray(type) ? type[1] : type), initial: listsIn([initial])[0] };
}

/**
 * Each local is first split into one for each value that it holds. The optimiser reuses a local for unrelated values,
 * which would hide from address-spaces.js what a pointer points to.
 * @param {Uint8Array} binary
 * @returns {Module}
 */
export function parseModule(binary) {
  const module = binaryen.readBinary(binary);
  module.setFeatures(binaryen.Features.All);
  module.runPasses(['ssa']);
  const fields = parseLists(module.emitText());
  module.dispose();
  return {
    functions: new Map(headed(fields, 'func').map((list) => [String(list[1]), functionOf(list)])),
    globals: new Map(headed(fields, 'global').map((list) => [String(list[1]), globalOf(list)])),
    imports: new Map(
      headed(fields, 'import').map(([, , name, [, target]]) => [JSON.parse(String(name)), String(target)]),
    ),
    exports: new Map(
      headed(fields, 'export').map(([, name, [, target]]) => [JSON.parse(String(name)), String(target)]),
    ),
  };
}
