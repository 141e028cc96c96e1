// Node takes longer to load our several hundred modules one by one than to render a small frame, so the command runs
// from a bundle of them. Outside libraries stay where they are, as does everything that threads and child processes run.
import { readFileSync } from 'node:fs';
import { dirname, join, posix, relative, sep } from 'node:path';
import { defineConfig } from 'rolldown';

/**
 * An expression for where a built file lies, in a clone and in an installed package alike.
 * @param {string} file
 * @returns {string}
 */
function homeOf(file) {
  const root = file.slice(0, file.lastIndexOf(`${sep}dist${sep}`));
  const { name, exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const fromEntry = relative(dirname(join(root, exports['.'].default ?? exports['.'])), file).replaceAll(
    sep,
    posix.sep,
  );
  return `new URL(${JSON.stringify(fromEntry)}, import.meta.resolve(${JSON.stringify(name)})).href`;
}

export default defineConfig({
  input: 'dist/index.js',
  platform: 'node',
  external: (specifier, _importer, isResolved) => !isResolved && !/^(\.|dist\/|@rayfabric\/)/.test(specifier),
  output: { dir: 'bundle', cleanDir: true },
  plugins: [
    {
      // Modules find the kernel, the addon, the page and their threads' programs beside their own files.
      name: 'keep-import-meta-url',
      transform: {
        filter: { id: /[\\/]dist[\\/]/ },
        handler: (code, file) => code.replaceAll('import.meta.url', () => homeOf(file)),
      },
    },
  ],
});
