import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';

let identity: string | undefined;

/**
 * The SHA-256, in hex, of the kernel's bytes and of the layouts of its records. Tracers with the same identity read the
 * same blobs and make the same pixels of them.
 */
export function kernelIdentity(): string {
  identity ??= createHash('sha256')
    .update(readFileSync(new URL('./kernel.wasm', import.meta.url)))
    .update(readFileSync(new URL('./generated/layouts.js', import.meta.url)))
    .digest('hex');
  return identity;
}
