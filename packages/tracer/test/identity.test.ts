import { appendFileSync, cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { kernelIdentity } from '@rayfabric/tracer';
import { expect, onTestFinished, test } from 'vitest';

/** The identity of a copy of the built package, after `edit` has had its folder. */
async function identityOfCopy(edit: (dist: string) => void): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'tracer-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const dist = join(folder, 'dist');
  cpSync(new URL('../dist', import.meta.url), dist, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  edit(dist);
  return (await import(pathToFileURL(join(dist, 'identity.js')).href)).kernelIdentity();
}

test('a copy of the tracer has the same identity', async () => {
  expect(kernelIdentity()).toMatch(/^[0-9a-f]{64}$/);
  expect(await identityOfCopy(() => {})).toBe(kernelIdentity());
});

test('a change to the kernel changes the identity', async () => {
  expect(await identityOfCopy((dist) => appendFileSync(join(dist, 'kernel.wasm'), '\0'))).not.toBe(kernelIdentity());
});

test("a change to a record's layout changes the identity", async () => {
  const edit = (dist: string) => appendFileSync(join(dist, 'generated/layouts.js'), '\n');
  expect(await identityOfCopy(edit)).not.toBe(kernelIdentity());
});
