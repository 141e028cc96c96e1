import { spawn } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const RAYFABRIC = join(ROOT, 'apps/cli/bin/rayfabric.js');
export const CORNELL = join(ROOT, 'scenes/cornell.js');

/** A path in the optional folder of reference material beside the repository, if it is there. */
export function sharedPath(path) {
  const full = join(ROOT, '../shared', path);
  return existsSync(full) ? full : undefined;
}

/** An empty folder that lasts as long as the test. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'rayfabric-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Starts a program, and ends it with the test if it has not ended by then. */
export function start(program, args, { env = {}, ...options } = {}) {
  const child = spawn(program, args.map(String), {
    stdio: ['ignore', 'pipe', 'pipe'],
    ...options,
    env: { ...process.env, ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  const ended = new Promise((resolve, reject) => {
    child.once('error', reject).once('close', (status, signal) => resolve({ status, signal, ...output }));
  });
  onTestFinished(() => void child.kill('SIGKILL'));

  /** Waits until the program has said this on stderr. */
  const says = (pattern) =>
    new Promise((resolve, reject) => {
      const look = () => pattern.test(output.stderr) && resolve(pattern.exec(output.stderr));
      child.stderr.on('data', look);
      look();
      ended.then(() => reject(new Error(`${program} ended without saying ${pattern}:\n${output.stderr}`)));
    });
  return { child, ended, says };
}

/** Gives a program's output, and throws it if the program fails. */
export async function succeed(program, args, options = {}) {
  const result = await start(program, args, options).ended;
  if (result.status === 0) return result;
  throw new Error(
    `${program} ${args.join(' ')} ended with ${result.signal ?? result.status}:\n${result.stdout}${result.stderr}`,
  );
}

/** Runs in `folder`, with its blob cache there too. */
export function startRayfabric(folder, args, env = {}) {
  return start(process.execPath, [RAYFABRIC, ...args], {
    cwd: folder,
    env: { RAYFABRIC_CACHE: join(folder, '.cache'), ...env },
  });
}

/** Renders, and gives the JSON report. */
export async function renderJson(folder, args, env = {}) {
  const { status, stdout, stderr } = await startRayfabric(folder, ['render', ...args, '--json'], env).ended;
  if (status !== 0) throw new Error(`render ${args.join(' ')} ended with ${status}:\n${stderr}`);
  return JSON.parse(stdout);
}
