import { readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import asc from 'assemblyscript/asc';

const FLAGS = [
  ...['--runtime', 'stub', '--enable', 'simd,threads', '--uncheckedBehavior', 'always', '--use', 'abort='],
  ...['--importMemory', '--sharedMemory', '--initialMemory', '16', '--maximumMemory', '65536'],
  // Addresses are 32 bits wide for good, so usize and u32 may mix (201); no v128 reaches JavaScript (112).
  ...['--disableWarning', '201', '--disableWarning', '112'],
  // Keeps function names, for profiles and stack traces.
  '--debug',
];

/** The defaults of the compile-time constants that kernel/build.d.ts declares. */
const CONSTANTS = { DEVICE: 0, PAGED: 0 };
/** The paged build shares its memory with the resident one, so their static data must lie apart. */
const PAGED_FLAGS = ['--memoryBase', String(2 ** 19)];

/**
 * The source is kept as tsc and Biome want it. They reject decorators on functions, so it has `@inline` as the last
 * thing in a doc comment; and they mark imports of types, which asc cannot parse.
 * @param {string} source
 */
function toAssemblyScript(source) {
  return source
    .replace(/@inline(\s*)\*\//g, '*/$1@inline')
    .replace(/^(?:import|export) (?:type )?\{[^}]*\}/gm, (names) => names.replace(/\btype /g, ''));
}

/**
 * Compiles an AssemblyScript entry point to a module that imports `env.memory`, shared, of at least 1 MiB.
 * @param {string} entry
 * @param {{ optimize?: boolean, constants?: Record<string, number>, inspect?: (program: any, module: any) => void }} [options]
 * @returns {Promise<Uint8Array>}
 */
export async function compileKernel(entry, { optimize = true, constants, inspect } = {}) {
  let binary;
  /** @type {any} */
  const inspector = {
    /** @param {unknown} program */
    afterInitialize(program) {
      this.initialized = program;
    },
    /** @param {unknown} module */
    afterCompile(module) {
      inspect?.(this.initialized, module);
    },
  };
  const optimization = optimize ? ['-O3', '--noAssert'] : [];
  const paths = [basename(entry), '--baseDir', dirname(entry), '--outFile', 'kernel.wasm'];
  const uses = Object.entries({ ...CONSTANTS, ...constants }).flatMap(([name, value]) => ['--use', `${name}=${value}`]);
  const { error, stderr } = await asc.main(
    [...paths, ...FLAGS, ...optimization, ...uses, ...(constants?.PAGED ? PAGED_FLAGS : [])],
    {
      transforms: [inspector],
      readFile(name, baseDir) {
        try {
          return toAssemblyScript(readFileSync(resolve(baseDir, name), 'utf8'));
        } catch {
          return null; // asc probes for files that need not exist
        }
      },
      writeFile(_name, contents) {
        binary = contents;
      },
    },
  );
  if (error || !binary) throw new Error(`${entry} does not compile:\n${stderr}`, { cause: error });
  return binary;
}
