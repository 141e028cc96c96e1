import { realpathSync } from 'node:fs';
import { register } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import { ADAPT_LOADERS, type ImportEdge, SCENE_SCHEME } from './hook-protocol.js';
import { adaptLoaders } from './three-loaders.js';

/** Node resolves a file's imports only once, so these are kept for every later load. */
const imports: ImportEdge[] = [];
let port: MessagePort | undefined;

/** The URL by which Node knows a file, and names it in stack traces. */
export function urlOfModule(path: string): string {
  return pathToFileURL(realpathSync(path)).href;
}

/** Imports a scene module, through hooks that supply three, adapt its loaders and strip TypeScript's types. */
export function importModule(url: string): Promise<Record<string, unknown>> {
  if (!port) {
    const { port1, port2 } = new MessageChannel();
    Object.assign(globalThis, { [Symbol.for(ADAPT_LOADERS)]: adaptLoaders });
    register('./hooks.js', import.meta.url, { data: port2, transferList: [port2] });
    port = port1;
  }
  return import(SCENE_SCHEME + url);
}

/** The files that a module has imported by path so far, directly or not. */
export function filesImportedBy(url: string): string[] {
  for (let next = port && receiveMessageOnPort(port); next; next = port && receiveMessageOnPort(port)) {
    imports.push(next.message);
  }
  const reached = new Set([url]);
  for (const file of reached) for (const [importer, imported] of imports) if (importer === file) reached.add(imported);
  return [...reached].slice(1).map((file) => fileURLToPath(file));
}
