import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { ROOT } from '../../support/command.js';
import { requireThat } from '../../support/tools.js';

/** `npm run build` makes it wherever the tools are. */
export function requireAddon(context: TestContext): void {
  const built = existsSync(join(ROOT, 'packages/transport/native/build/verbs.node'));
  requireThat(context, built, 'the verbs addon is not built: it needs Linux, g++ and libibverbs-dev');
}
