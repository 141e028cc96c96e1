import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { kernelIdentity } from '../identity.js';

let identity: string | undefined;

/** A hash of all the code that reads and packs scenes. What other code has made of a file is never taken for our own. */
export function codeIdentity(): string {
  if (identity) return identity;
  const hash = createHash('sha256').update(kernelIdentity());
  for (const url of [new URL('../pack', import.meta.url), new URL('.', import.meta.resolve('@rayfabric/scene'))]) {
    const folder = fileURLToPath(url);
    const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.js'));
    for (const name of names.sort()) hash.update(readFileSync(join(folder, name)));
  }
  identity = hash.digest('hex');
  return identity;
}
