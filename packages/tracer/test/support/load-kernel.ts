import { fileURLToPath } from 'node:url';
import { compileKernel } from '../../scripts/compile-kernel.js';

const PAGE_BYTES = 65536;
const STATIC_BYTES = 16 * PAGE_BYTES;

/** Compiles `test/kernel/<name>.ts`, which exports the parts of the kernel that a test calls. */
export async function loadKernel(name: string, { optimize = false, megabytes = 64 } = {}) {
  const binary = await compileKernel(fileURLToPath(new URL(`../kernel/${name}.ts`, import.meta.url)), { optimize });
  const memory = new WebAssembly.Memory({ initial: megabytes * 16, maximum: 65536, shared: true });
  const { instance } = await WebAssembly.instantiate(binary, { env: { memory } });
  let top = STATIC_BYTES;
  /** Zeroed bytes; their `byteOffset` is their address. */
  const allocate = (size: number) => {
    const bytes = new Uint8Array(memory.buffer, top, size);
    top += Math.ceil(size / 64) * 64;
    return bytes;
  };
  return { kernel: instance.exports as Record<string, (...args: number[]) => number>, memory, allocate };
}
