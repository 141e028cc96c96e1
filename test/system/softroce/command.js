import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const RENDER = 'render --transport verbs --nodes 2';
/** A whole tile is large enough to go by RDMA Write, and those at the edges go eagerly. */
export const FRAME_FLAGS = '--size 53x37 --spp 2 --tile 24 --nodes 2 --threads 2 -o a.exr'.split(' ');

const inRoot = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

export const command = {
  /** Gives the EXR, which the host compares. */
  async [RENDER]() {
    const cwd = mkdtempSync(join(tmpdir(), 'rayfabric-'));
    const args = ['render', inRoot('scenes/cornell.js'), ...FRAME_FLAGS, '--transport', 'verbs', '--json'];
    const options = { cwd, env: { ...process.env, RAYFABRIC_CACHE: cwd }, stdio: 'pipe' };
    const report = JSON.parse(execFileSync(process.execPath, [inRoot('apps/cli/bin/rayfabric.js'), ...args], options));
    assert.equal(report.transport.name, 'verbs');
    return readFileSync(join(cwd, 'a.exr'), 'base64');
  },
};
