#!/usr/bin/env node
// Compiles the verbs addon. With --if-possible, a machine that lacks the tools is no error.
// It calls the compiler itself: node-gyp would also need Python, make and a download, and a cluster may have none.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const folder = dirname(fileURLToPath(import.meta.url));
const addon = join(folder, 'build/verbs.node');
const compiler = process.env.CXX ?? 'c++';
const nodeHeaders = join(process.execPath, '../../include/node');
const optional = process.argv.includes('--if-possible');

/** @returns {string | undefined} */
function whatIsMissing() {
  if (process.platform !== 'linux') return 'Linux';
  if (!existsSync(join(nodeHeaders, 'uv.h')))
    return `Node's headers in ${nodeHeaders} (Debian: libnode-dev; RHEL: nodejs-devel)`;
  const probe = spawnSync(compiler, ['-x', 'c++', '-fsyntax-only', '-'], { input: '#include <infiniband/verbs.h>\n' });
  if (probe.status === 0) return undefined;
  return "a C++ compiler and libibverbs's headers (Debian: g++ libibverbs-dev; RHEL: gcc-c++ rdma-core-devel)";
}

/** @returns {boolean} */
function isCurrent() {
  const builtMs = statSync(addon, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return readdirSync(folder).every((name) => name === 'build' || statSync(join(folder, name)).mtimeMs < builtMs);
}

/** @returns {boolean} Whether it worked. */
function compile() {
  const wrapperHeaders = dirname(createRequire(import.meta.url).resolve('node-addon-api/napi.h'));
  const draft = `${addon}.${process.pid}`;
  mkdirSync(dirname(addon), { recursive: true });
  const args = [
    ...['-std=c++17', '-O2', '-Wall', '-Wextra', '-shared', '-fPIC', '-fvisibility=hidden'],
    // The event loop finishes closing a worker thread's descriptors after Node has let go of the addon.
    '-Wl,-z,nodelete',
    ...['-DNAPI_VERSION=8', '-DNAPI_CPP_EXCEPTIONS', '-DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS'],
    ...['-isystem', nodeHeaders, '-isystem', wrapperHeaders, join(folder, 'addon.cc'), '-libverbs', '-o', draft],
  ];
  if (spawnSync(compiler, args, { stdio: 'inherit' }).status !== 0) return false;
  renameSync(draft, addon);
  return true;
}

if (!optional || !isCurrent()) {
  const missing = whatIsMissing();
  const built = !missing && compile();
  if (built) console.error('Built the verbs addon.');
  else
    console.error(
      `The verbs addon was not built${missing ? `: it needs ${missing}` : ''}. Everything else works without it.`,
    );
  process.exitCode = built || optional ? 0 : 1;
}
