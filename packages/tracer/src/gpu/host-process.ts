import { type ChildProcess, fork } from 'node:child_process';
import type { Socket } from 'node:net';
import { TracerError } from '../errors.js';
import type { AnswerOf, Calls, FromHost, RequestOf, ToHost } from './messages.js';

const PROGRAM = new URL('./host/main.js', import.meta.url);
const DEFAULT_HANG_SECONDS = 60;
const MAX_COMPILE_SECONDS = 1200;
const KEPT_STDERR_CHARACTERS = 200;
/** Otherwise PoCL compiles the program a second time, for the size of our work-groups. */
const DRIVER_SETTINGS = { POCL_WORK_GROUP_SPECIALIZATION: '0' };

/** A driver runs in a process of its own, so that its crash or hang costs only the work that it had. */
export class HostProcess {
  /** Why it takes no more calls. */
  ended: TracerError | undefined;
  /** Called with 0 when compiling from source begins, and then each second until the program is ready. */
  onCompiling: ((seconds: number) => void) | undefined;
  private readonly child: ChildProcess;
  private readonly exited: Promise<void>;
  private readonly pending = new Map<number, { resolve(answer: unknown): void; reject(error: Error): void }>();
  private nextId = 0;
  private watchdog: NodeJS.Timeout | undefined;
  /** Counted in ticks, so that a job that was suspended does not wake to find it late. */
  private silentSeconds = 0;
  private isCompiling = false;

  constructor(private readonly hangSeconds = DEFAULT_HANG_SECONDS) {
    this.child = fork(PROGRAM, {
      execArgv: [],
      env: { ...DRIVER_SETTINGS, ...process.env },
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    let lastOutput = '';
    this.child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      lastOutput = (lastOutput + text).slice(-KEPT_STDERR_CHARACTERS);
    });
    (this.child.stderr as Socket | null)?.unref();
    this.child.on('message', (message: FromHost) => this.receive(message));
    this.exited = new Promise((resolve) => {
      this.child.on('error', (error) => resolve(this.end(`its driver's process failed: ${error.message}`)));
      this.child.on('exit', (code, signal) => {
        const said = lastOutput.trim() && `: ${lastOutput.trim()}`;
        resolve(this.end(`its driver's process ended with ${signal ?? `status ${code}`}${said}`));
      });
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  /** An abort only hurries the answer. */
  async call<Name extends keyof Calls>(
    name: Name,
    request: RequestOf<Name>,
    signal?: AbortSignal,
  ): Promise<AnswerOf<Name>> {
    if (this.ended) throw this.ended;
    const id = this.nextId++;
    // Some drivers compile even a cached program further.
    this.isCompiling = name === 'open';
    const cancel = (): void => this.send({ cancel: id });
    const answer = new Promise((resolve, reject) => this.pending.set(id, { resolve, reject }));
    this.watch();
    this.send({ id, name, request });
    signal?.addEventListener('abort', cancel);
    try {
      return (await answer) as AnswerOf<Name>;
    } finally {
      signal?.removeEventListener('abort', cancel);
    }
  }

  /** A process that is stuck in its driver may not die at once, so one that has been given up is not waited for. */
  async close(): Promise<void> {
    if (this.ended) return;
    this.end('it has been closed');
    this.child.ref();
    await this.exited;
  }

  private send(message: ToHost): void {
    // The process's end fails its calls.
    this.child.send(message, () => {});
  }

  private receive(message: FromHost): void {
    this.silentSeconds = 0;
    this.isCompiling = 'status' in message && message.status === 'compiling';
    if (this.isCompiling) this.onCompiling?.(0);
    if ('status' in message) return;
    if (message.isFatal) this.end(`${message.failure}`);
    const call = this.pending.get(message.id);
    this.pending.delete(message.id);
    this.watch();
    if (message.failure === undefined) call?.resolve(message.answer);
    else call?.reject(new TracerError('gpu-failed', message.failure));
  }

  /** The watchdog runs while there are calls, and it alone keeps this process alive. */
  private watch(): void {
    this.child.unref();
    this.child.channel?.unref();
    if (this.pending.size > 0) {
      this.watchdog ??= setInterval(() => this.tick(), 1000);
      return;
    }
    clearInterval(this.watchdog);
    this.watchdog = undefined;
  }

  private tick(): void {
    const limit = this.isCompiling ? MAX_COMPILE_SECONDS : this.hangSeconds;
    if (++this.silentSeconds > limit) this.end(`its driver has not answered for ${limit} s`);
    else if (this.isCompiling) this.onCompiling?.(this.silentSeconds);
  }

  private end(reason: string): void {
    this.ended ??= new TracerError('gpu-failed', reason);
    this.child.kill('SIGKILL');
    for (const { reject } of this.pending.values()) reject(this.ended);
    this.pending.clear();
    this.watch();
  }
}
