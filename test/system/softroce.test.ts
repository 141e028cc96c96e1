// The verbs provider on a real kernel's RDMA stack. The scenarios in softroce/ run in one guest, and are reported here.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { CORNELL, ROOT, renderJson, scratch, start } from '../support/command.js';
import { requireThat, requireTools } from '../support/tools.js';
import { FRAME_FLAGS, RENDER } from './softroce/command.js';
import { requireAddon } from './softroce/require-addon.js';
import { SCENARIOS } from './softroce/scenarios.js';

/** The guest is emulated, and the first test waits for all its scenarios. */
const GUEST_SECONDS = 1000;
// The guest's limit comes first, so that its console is shown.
vi.setConfig({ testTimeout: (GUEST_SECONDS + 120) * 1000 });

async function boot() {
  const guest = [process.execPath, '--expose-gc', join(ROOT, 'test/system/softroce/guest.js')];
  const ended = await start(join(ROOT, 'test/rigs/softroce-run'), guest, { env: { SOFTROCE_TIMEOUT: GUEST_SECONDS } })
    .ended;
  return {
    ...ended,
    outcomes: ended.stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line)),
  };
}

let booted: ReturnType<typeof boot>;

function runGuest(context) {
  if (booted) return booted;
  requireThat(context, process.platform === 'linux' && process.arch === 'x64', 'the guest runs x86-64 Linux programs');
  requireTools(context, 'qemu-system-x86_64', 'busybox', 'modprobe', 'cpio', 'xz', 'rdma', 'apt-get');
  requireAddon(context);
  booted = boot();
  return booted;
}

async function resultOf(context, name) {
  const { outcomes, stderr } = await runGuest(context);
  const outcome = outcomes.find((candidate) => candidate.name === name);
  expect(outcome, `the guest ended early:\n${stderr}`).toBeDefined();
  expect(outcome.failure).toBeUndefined();
  return outcome.value;
}

for (const name of Object.keys(SCENARIOS)) if (name !== RENDER) test(name, (context) => resultOf(context, name));

test(`${RENDER} gives the same EXR as sim`, async (context) => {
  const exr = Buffer.from(await resultOf(context, RENDER), 'base64');
  const folder = scratch();
  await renderJson(folder, [CORNELL, ...FRAME_FLAGS, '--transport', 'sim']);
  expect(exr.equals(readFileSync(join(folder, 'a.exr')))).toBe(true);
});

test('with every device closed, the process ends by itself', async (context) => {
  expect(await runGuest(context)).toMatchObject({ status: 0 });
});
