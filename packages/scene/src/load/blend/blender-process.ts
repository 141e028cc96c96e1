import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SceneError } from '../../errors.js';
import type { Answer, Asset } from './snapshot.js';

// blender/channel.py describes the messages.

const GREETING = '\nrayfabric channel 1\n';
const ARRAY_TYPES = { float32: Float32Array, uint32: Uint32Array, uint8: Uint8Array };
const MAX_LOG_CHARACTERS = 4096;
const NO_BLENDER =
  'Install it from blender.org and put it on PATH, or set RAYFABRIC_BLENDER to the program. Or export glTF from it ' +
  'with Cameras, Punctual Lights and Apply Modifiers on, and the Lighting Mode Unitless';

interface Message extends Partial<Answer> {
  asset?: string;
  facts: Asset['facts'];
  arrays: [name: string, type: keyof typeof ARRAY_TYPES, bytes: number][];
  error?: string;
}

export function blenderProgram(): string {
  return process.env.RAYFABRIC_BLENDER || 'blender';
}

/** A Blender that has one file open, with the file's scripts turned off. It ends when this process does. */
export class BlenderProcess {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly chunks: AsyncIterator<Buffer>;
  private readonly ended: Promise<SceneError>;
  private unread: Buffer = Buffer.alloc(0);
  private greeting?: Promise<void>;
  private log = '';

  constructor(private readonly path: string) {
    const script = fileURLToPath(new URL('../../../blender/serve.py', import.meta.url));
    const flags = ['--background', '--factory-startup', '--disable-autoexec', '-noaudio'];
    this.child = spawn(blenderProgram(), [...flags, resolve(path), '--python', script]);
    this.chunks = this.child.stdout[Symbol.asyncIterator]();
    this.child.stderr.on('data', (text) => this.remember(text));
    // A Blender that has gone is reported by the read that follows.
    this.child.stdin.on('error', () => {});
    this.ended = new Promise((settle) => {
      this.child.once('error', ({ code, message }: NodeJS.ErrnoException) => {
        const problem = code === 'ENOENT' ? `"${blenderProgram()}" was not found` : message;
        settle(new SceneError('needs-blender', `${path} is read by Blender, and ${problem}. ${NO_BLENDER}.`));
      });
      this.child.once('close', (status, signal) => settle(this.failure(`Blender ended with ${signal ?? status}`)));
    });
  }

  /** Evaluates a frame, by default the current one, and adds to `assets` those that it lacks. One call at a time. */
  async ask(frame: number | undefined, assets: Map<string, Asset>): Promise<Answer> {
    this.keepProcessAlive(true);
    try {
      this.child.stdin.write(`${JSON.stringify({ frame: frame ?? null, have: [...assets.keys()] })}\n`);
      this.greeting ??= this.skipToGreeting();
      await this.greeting;
      while (true) {
        const length = Buffer.from(await this.read(4)).readUInt32LE();
        const message: Message = JSON.parse(Buffer.from(await this.read(length)).toString());
        if (message.error !== undefined) throw this.failure(message.error);
        if (message.asset === undefined) return message as Answer;
        const arrays: Asset['arrays'] = {};
        for (const [name, type, bytes] of message.arrays) arrays[name] = new ARRAY_TYPES[type](await this.read(bytes));
        assets.set(message.asset, { facts: message.facts, arrays });
      }
    } finally {
      this.keepProcessAlive(false);
    }
  }

  close(): void {
    this.child.stdin.end();
  }

  private keepProcessAlive(keep: boolean): void {
    const { stdin, stdout, stderr } = this.child;
    for (const handle of [this.child, stdin, stdout, stderr] as Partial<Socket>[]) handle[keep ? 'ref' : 'unref']?.();
  }

  private async skipToGreeting(): Promise<void> {
    while (!this.unread.includes(GREETING)) this.unread = Buffer.concat([this.unread, await this.nextChunk()]);
    const start = this.unread.indexOf(GREETING);
    this.remember(this.unread.subarray(0, start));
    this.unread = this.unread.subarray(start + GREETING.length);
  }

  private async read(length: number): Promise<ArrayBuffer> {
    const bytes = new Uint8Array(length);
    for (let filled = 0; filled < length; ) {
      if (this.unread.length === 0) this.unread = await this.nextChunk();
      const copied = this.unread.copy(bytes, filled);
      this.unread = this.unread.subarray(copied);
      filled += copied;
    }
    return bytes.buffer;
  }

  private async nextChunk(): Promise<Buffer> {
    const { value } = await this.chunks.next().catch(() => ({ value: undefined }));
    if (value) return value;
    this.remember(this.unread);
    throw await this.ended;
  }

  private remember(printed: Buffer): void {
    this.log = (this.log + printed).slice(-MAX_LOG_CHARACTERS);
  }

  private failure(problem: string): SceneError {
    const complaint = this.log.match(/^Error:? +(.+)/im)?.[1].trim();
    const message = `${this.path}: ${problem}${complaint ? ` (${complaint})` : ''}.`;
    return new SceneError('malformed-file', message, { cause: this.log });
  }
}
