import { type ChildProcess, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { WorkerOptions } from '../api.js';
import { FarmError } from '../errors.js';
import { runWorker } from '../worker/run-worker.js';
import type { Host } from './hosts.js';
import { acceptInvitation, decodeInvitation, encodeInvitation, type Invitation } from './invitation.js';

export interface SshOptions {
  /** A command line for this machine's shell. */
  ssh: string;
  /** How the remote shell starts rayfabric. */
  remoteCommand: string;
  /** A host's worker could not start, or has ended while it was still wanted. */
  onFailure(host: Host, reason: string): void;
}

export interface RemoteWorkers {
  close(): Promise<void>;
}

const KEPT_ERROR_CHARACTERS = 1000;
const COMMAND_NOT_FOUND = 127;
/** A worker leaves as soon as its input closes; only an ssh that never got through needs ending. */
const GRACE_MS = 2000;

/** The invitation goes by standard input, where no other user can read it, and its closing tells the worker to leave. */
export function startRemoteWorkers(hosts: readonly Host[], invitation: Invitation, options: SshOptions): RemoteWorkers {
  let closing = false;
  const sessions = hosts.map((host) => {
    const args = ['-T', '-o', 'BatchMode=yes', '--', host.destination, `${options.remoteCommand} worker --invited`];
    // The shell splits the user's ssh command; the host reaches it only as an argument.
    const child = spawn('sh', ['-c', `exec ${options.ssh} "$@"`, 'sh', ...args], { stdio: ['pipe', 'ignore', 'pipe'] });
    // An ssh that ends early reports itself by its exit status.
    child.stdin.on('error', () => {});
    child.stdin.write(encodeInvitation({ ...invitation, threads: host.threads }));
    const ended = endOf(child).then((failure) => {
      if (failure && !closing) options.onFailure(host, failure);
    });
    return { child, ended };
  });
  return {
    async close() {
      closing = true;
      for (const { child } of sessions) child.stdin.end();
      const timer = setTimeout(() => {
        for (const { child } of sessions) child.kill();
      }, GRACE_MS);
      await Promise.all(sessions.map(({ ended }) => ended));
      clearTimeout(timer);
    },
  };
}

/** Why the session failed, or undefined if it ended well. */
function endOf(child: ChildProcess): Promise<string | undefined> {
  let said = '';
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    said = (said + text).slice(-KEPT_ERROR_CHARACTERS);
  });
  return new Promise((resolve) => {
    child.once('error', (error) => resolve(error.message));
    child.once('close', (status, signal) => {
      const remedy = status === COMMAND_NOT_FOUND ? '; set --remote-command, or --ssh' : '';
      resolve(status === 0 ? undefined : `${said.trim() || `ssh ended with ${signal ?? status}`}${remedy}`);
    });
  });
}

/** The far end of `startRemoteWorkers`. */
export async function runInvitedWorker(input: Readable, options: Partial<WorkerOptions>): Promise<void> {
  const lines = createInterface({ input });
  const hungUp = new AbortController();
  lines.once('close', () => hungUp.abort());
  try {
    const { value: line } = await lines[Symbol.asyncIterator]().next();
    if (!line) throw new FarmError('bad-invitation', '--invited expects the coordinator on standard input');
    const invited = acceptInvitation(decodeInvitation(line), process.env.SSH_CONNECTION?.split(' ')[0]);
    const signal = AbortSignal.any([hungUp.signal, ...(options.signal ? [options.signal] : [])]);
    await runWorker({ ...options, ...invited, threads: invited.threads ?? options.threads, signal });
  } finally {
    input.destroy();
  }
}
