import { type ChildProcess, fork } from 'node:child_process';
import type { WorkerRemark } from '../api.js';
import type { NodeConfig, NodeReport } from './node-process.js';

const PROGRAM = new URL('./node-process.js', import.meta.url);
/** Time for a node to finish writing its cache once the job is over. */
const EXIT_GRACE_MS = 2000;
const KEPT_STDERR_CHARACTERS = 1000;

/** A worker in a process of its own, on this machine. */
export class ChildNode {
  /** Resolves, never rejects, with why the process ended. */
  readonly exited: Promise<string>;
  private readonly child: ChildProcess;

  constructor(config: NodeConfig, onRemark: (remark: WorkerRemark) => void) {
    // The parent's flags for Node, such as --inspect or --eval, are not meant for its nodes.
    this.child = fork(PROGRAM, { execArgv: [], stdio: ['ignore', 'ignore', 'pipe', 'ipc'] });
    let lastOutput = '';
    this.child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      lastOutput = (lastOutput + text).slice(-KEPT_STDERR_CHARACTERS);
    });
    this.child.on('message', (report: NodeReport) => {
      if ('message' in report) onRemark(report);
      else lastOutput = report.failure;
    });
    this.exited = new Promise((resolve) => {
      this.child.on('error', (error) => resolve(error.message));
      this.child.on('close', (code, signal) => {
        resolve(signal ? `it was killed by ${signal}` : lastOutput.trim() || `it exited with status ${code}`);
      });
    });
    if (this.child.connected) this.child.send(config);
  }

  kill(): void {
    this.child.kill('SIGKILL');
  }

  /** For a node that has been told that the job is over. */
  async waitForExit(): Promise<void> {
    const timer = setTimeout(() => this.kill(), EXIT_GRACE_MS);
    await this.exited;
    clearTimeout(timer);
  }
}
