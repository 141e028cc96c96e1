// Builds dist/kernel.wasm and its paged twin, and generates what each side must know of the other's declarations.
import { mkdir, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { aovSource } from './aov-source.js';
import { compileKernel } from './compile-kernel.js';
import { deviceProgram } from './device-program.js';
import { layoutSource } from './layout-source.js';

/**
 * @param {string} path from the package's root
 * @param {string | Uint8Array} contents
 */
async function save(path, contents) {
  const url = new URL(`../${path}`, import.meta.url);
  await mkdir(new URL('.', url), { recursive: true });
  await writeFile(url, contents);
}

await save('kernel/generated/aovs.ts', aovSource());
let layouts = '';
const binary = await compileKernel(fileURLToPath(new URL('../kernel/index.ts', import.meta.url)), {
  inspect(program, module) {
    layouts = layoutSource(program, module);
  },
});
await save('dist/kernel.wasm', binary);
await save(
  'dist/kernel-paged.wasm',
  await compileKernel(fileURLToPath(new URL('../kernel/paged.ts', import.meta.url)), { constants: { PAGED: 1 } }),
);
await save('src/generated/layouts.ts', layouts);

const { source, tables } = await deviceProgram();
await save('dist/gpu/kernel.cl', source);
await save('dist/gpu/tables.bin', tables);
