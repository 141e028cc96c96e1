import { mkdir, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { compileKernel } from './compile-kernel.js';

const binary = await compileKernel(fileURLToPath(new URL('../kernel/index.ts', import.meta.url)));
await mkdir(new URL('../dist', import.meta.url), { recursive: true });
await writeFile(new URL('../dist/kernel.wasm', import.meta.url), binary);
