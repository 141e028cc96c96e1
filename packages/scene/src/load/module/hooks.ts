// Node's module hooks, which run on a thread of their own. They act only on scene modules and what those import.
import { readFile } from 'node:fs/promises';
import type { InitializeHook, LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { MessagePort } from 'node:worker_threads';
import { ADAPT_LOADERS, type ImportEdge, SCENE_SCHEME } from './hook-protocol.js';

const THREE = /^three($|\/)/;
/** The parts of three whose loaders need a browser. Importing one gives a wrapper that adapts them first. */
const HAS_LOADERS = /^three(\/webgpu|\/addons|\/.*\/(Addons|(GLTF|DRACO|KTX2)Loader)(\.js)?)?$/;
const WRAPPER_QUERY = '?rayfabric';
const TYPESCRIPT = /^file:.*\.m?ts(\?.*)?$/i;

/** The scene modules, and the files that they import by path. */
const userFiles = new Set<string>();
/** The packages' files that those lead to. */
const packageFiles = new Set<string>();
let edges: MessagePort;

export const initialize: InitializeHook<MessagePort> = (port) => {
  edges = port;
};

export const resolve: ResolveHook = async (specifier, context, nextResolve) => {
  if (specifier.startsWith(SCENE_SCHEME)) {
    const { url } = await nextResolve(specifier.slice(SCENE_SCHEME.length), context);
    userFiles.add(url);
    return { url };
  }
  const { parentURL = '' } = context;
  const isUsers = userFiles.has(parentURL);
  if (!isUsers && !packageFiles.has(parentURL)) return nextResolve(specifier, context);

  const attempt = async (alternatives: readonly string[], from = parentURL): Promise<ReturnType<ResolveHook>> => {
    const [first, ...others] = alternatives;
    const result = Promise.resolve(nextResolve(first, { ...context, parentURL: from }));
    return others.length === 0
      ? result
      : result.catch((error) => attempt(others, from).catch(() => Promise.reject(error)));
  };
  const isPath = /^(\.|\/|#|file:)/.test(specifier);
  // Bundlers and TypeScript let an import leave out its extension, or name the JavaScript that the file would become.
  const endings = ['.ts', '.js', '/index.ts', '/index.js'].map((ending) => specifier + ending);
  const spellings = [specifier, specifier.replace(/\.(m?)js$/, '.$1ts'), ...endings];
  const resolved = await attempt(isUsers ? spellings : [specifier]).catch((error) => {
    // A module in a folder with no three of its own gets ours.
    if (THREE.test(specifier)) return attempt(spellings, import.meta.url);
    throw error;
  });

  if (isUsers && isPath && resolved.url.startsWith('file:')) {
    userFiles.add(resolved.url);
    edges.postMessage([parentURL, resolved.url] satisfies ImportEdge);
  } else {
    packageFiles.add(resolved.url);
  }
  return HAS_LOADERS.test(specifier) ? { url: resolved.url + WRAPPER_QUERY } : resolved;
};

export const load: LoadHook = async (url, context, nextLoad) => {
  if (url.endsWith(WRAPPER_QUERY)) {
    const original = JSON.stringify(url.slice(0, -WRAPPER_QUERY.length));
    const adapt = `globalThis[Symbol.for('${ADAPT_LOADERS}')]`;
    const source = `import * as all from ${original}; export * from ${original}; ${adapt}?.(all);`;
    return { format: 'module', source, shortCircuit: true };
  }
  if (!userFiles.has(url) || !TYPESCRIPT.test(url)) return nextLoad(url, context);
  const filePath = fileURLToPath(url);
  const { transform } = await import('sucrase');
  // Line numbers stay as they were.
  const { code } = transform(await readFile(filePath, 'utf8'), {
    transforms: ['typescript'],
    disableESTransforms: true,
    filePath,
  });
  return { format: 'module', source: code, shortCircuit: true };
};
