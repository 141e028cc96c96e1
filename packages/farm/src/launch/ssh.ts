// Questions and the invitation go by standard input, where no other user can read them, and its closing tells the worker
// to leave. Answers come back on standard output, marked, since a login script may print there too.
import { type ChildProcess, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import type { WorkerOptions } from '../api.js';
import { FarmError } from '../errors.js';
import { type Host, isLoopback } from './hosts.js';
import { decodeLine, encodeLine, type Invitation } from './invitation.js';
import type { Peers } from './peers.js';
import { type Answers, Invitee, type Question } from './questions.js';

export interface SshOptions {
  /** A command line for this machine's shell. */
  ssh?: string;
  /** How the remote shell starts rayfabric. */
  remoteCommand?: string;
  onWarning(message: string): void;
  onNotice?(message: string): void;
}

export const DEFAULT_SSH = 'ssh';
export const DEFAULT_REMOTE_COMMAND = 'rayfabric';

const MARK = 'rayfabric-says ';
const KEPT_ERROR_CHARACTERS = 1000;
const COMMAND_NOT_FOUND = 127;
const MAX_ANSWER_MS = 120_000;
/** A worker leaves as soon as its input closes; only an ssh that never got through needs ending. */
const GRACE_MS = 2000;

type Saying = { answer: unknown } | { notice: string } | { trouble: string };

class Session extends EventEmitter<{ answer: [unknown] }> {
  /** Resolves with whether it failed. */
  readonly ended: Promise<boolean>;
  isClosing = false;
  private readonly child: ChildProcess;

  constructor(
    readonly host: Host,
    { ssh = DEFAULT_SSH, remoteCommand = DEFAULT_REMOTE_COMMAND, onWarning, onNotice }: SshOptions,
  ) {
    super();
    const args = ['-T', '-o', 'BatchMode=yes', '--', host.destination, `${remoteCommand} worker --invited`];
    // The shell splits the user's ssh command; the host reaches it only as an argument.
    const child = spawn('sh', ['-c', `exec ${ssh} "$@"`, 'sh', ...args]);
    this.child = child;
    // An ssh that ends early reports itself by its exit status.
    child.stdin.on('error', () => {});
    createInterface({ input: child.stdout }).on('line', (line) => {
      if (!line.includes(MARK)) return;
      const saying: Saying = JSON.parse(line.slice(line.indexOf(MARK) + MARK.length));
      if ('answer' in saying) this.emit('answer', saying.answer);
      else if ('notice' in saying) onNotice?.(`${host.destination}: ${saying.notice}`);
      else onWarning(`${host.destination} ${saying.trouble}`);
    });
    this.ended = endOf(child).then((failure) => {
      if (failure && !this.isClosing) onWarning(`${host.destination}: ${failure}`);
      return Boolean(failure) && !this.isClosing;
    });
  }

  tell(content: object): void {
    this.child.stdin?.write(encodeLine(content));
  }

  async ask(question: Question, signal?: AbortSignal): Promise<unknown> {
    this.tell(question);
    const deadline = AbortSignal.any([AbortSignal.timeout(MAX_ANSWER_MS), ...(signal ? [signal] : [])]);
    const answer = once(this, 'answer', { signal: deadline }).catch(() => []);
    return (await Promise.race([answer, this.ended.then(() => [])]))[0];
  }

  async close(): Promise<void> {
    this.isClosing = true;
    this.child.stdin?.end();
    const timer = setTimeout(() => this.child.kill(), GRACE_MS);
    await this.ended;
    clearTimeout(timer);
  }
}

export class SshHosts implements Peers {
  readonly launcher = 'ssh';
  readonly names: string[];
  readonly areLocal: boolean;
  readonly localSize = 1;
  private readonly sessions: Session[];

  constructor(hosts: readonly Host[], options: SshOptions) {
    this.names = hosts.map(({ destination }) => destination);
    this.areLocal = hosts.every(isLoopback);
    this.sessions = hosts.map((host) => new Session(host, options));
  }

  expectedThreads(own: number): number {
    return this.sessions.reduce((sum, { host }) => sum + (host.threads ?? own), 0);
  }

  ask<Asked extends Question>(question: Asked, signal?: AbortSignal): Promise<(Answers[Asked['kind']] | undefined)[]> {
    return Promise.all(
      this.sessions.map((session) => session.ask(question, signal) as Promise<Answers[Asked['kind']]>),
    );
  }

  async invite(invitation: Invitation, onAllEnded: () => void): Promise<void> {
    for (const session of this.sessions) session.tell({ ...invitation, threads: session.host.threads });
    void Promise.all(this.sessions.map(({ ended }) => ended)).then((failed) => failed.every(Boolean) && onAllEnded());
  }

  async close(): Promise<void> {
    await Promise.all(this.sessions.map((session) => session.close()));
  }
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

/** The far end of `SshHosts`. */
export async function runInvitedWorker(
  input: Readable,
  output: Writable,
  options: Partial<WorkerOptions>,
): Promise<void> {
  const lines = createInterface({ input });
  const hungUp = new AbortController();
  lines.once('close', () => hungUp.abort());
  const signal = AbortSignal.any([hungUp.signal, ...(options.signal ? [options.signal] : [])]);
  const invitee = new Invitee(process.env.SSH_CONNECTION?.split(' ')[0]);
  const say = (saying: Saying): unknown => output.write(`${MARK}${JSON.stringify(saying)}\n`);
  let heard = 0;
  try {
    for await (const line of lines) {
      heard++;
      const content = decodeLine<Question | Invitation>(line);
      if ('kind' in content) {
        say({ answer: await invitee.answer(content) });
        continue;
      }
      const onEvent: WorkerOptions['onEvent'] = (event) => {
        if (event.kind === 'warning') say({ trouble: `says: ${event.message}` });
        if (event.kind === 'notice') say({ notice: event.message });
      };
      await invitee.work(content, { ...options, signal, onEvent }, (reason) =>
        say({ trouble: `cannot join yet: ${reason}` }),
      );
      if (invitee.trouble) say({ trouble: `took no part: ${invitee.trouble}` });
      return;
    }
    if (heard === 0) throw new FarmError('bad-invitation', '--invited expects the coordinator on standard input');
  } finally {
    input.destroy();
  }
}
