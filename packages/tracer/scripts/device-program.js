// Makes the program that GPUs run, from the kernel's own source.
import { fileURLToPath } from 'node:url';
import binaryen from 'assemblyscript/binaryen';
import { compileKernel } from './compile-kernel.js';
import { translate } from './opencl/translate.js';

/** The compiler's name for `state` in kernel/render/state.ts. */
const STATE_GLOBAL = 'render/state/state';

/** Gives the OpenCL C, the static data that it expects from address 0, and how many accesses go to each address space. */
export async function deviceProgram() {
  const binary = await compileKernel(fileURLToPath(new URL('../kernel/device-entry.ts', import.meta.url)), {
    constants: { DEVICE: 1 },
    // As an import, the state's address is a constant that the optimiser cannot fold into others.
    inspect(_program, module) {
      module.removeGlobal(STATE_GLOBAL);
      module.addGlobalImport(STATE_GLOBAL, 'env', 'state', binaryen.i32, false);
    },
  });
  const memory = new WebAssembly.Memory({ initial: 16, maximum: 16, shared: true });
  const { instance } = await WebAssembly.instantiate(binary, { env: { memory, state: 0 } });
  const { fillTables, stateBytes, trapOffset } = /** @type {any} */ (instance.exports);
  const layout = { stateBytes: stateBytes.value, trapOffset: trapOffset.value };
  const tables = new Uint8Array(memory.buffer, 0, fillTables());
  return { ...translate(binary, { entry: 'runLane', ...layout }), tables };
}
