import { spawnSync } from 'node:child_process';
import type { TestContext } from 'vitest';

/** Skips a test that this machine cannot run, and says why. In CI nothing may be missing, so there it fails. */
export function requireThat(context: TestContext, condition: boolean, reason: string): void {
  if (condition) return;
  if (process.env.CI) throw new Error(`CI cannot skip this test: ${reason}`);
  context.skip(reason);
}

/** The full path of a program. Daemons sit in sbin, which a user's PATH may lack. */
export function findTool(name: string): string | undefined {
  const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
  return spawnSync('which', [name], { env, encoding: 'utf8' }).stdout?.trim() || undefined;
}

export function requireTools(context: TestContext, ...names: string[]): void {
  const missing = names.filter((name) => !findTool(name));
  requireThat(context, missing.length === 0, `not installed: ${missing.join(', ')}`);
}
