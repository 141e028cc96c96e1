import { SHARE_ENV, Worker } from 'node:worker_threads';
import type { FlattenOptions, SurveyedPixel } from '@rayfabric/scene';
import type { PackerLink, Tracer } from '@rayfabric/tracer';
import type { LentScene } from '@rayfabric/tracer/packing';
import { LoaderError } from '../errors.js';
import { Surveyor } from '../lighting/survey.js';
import type { ReaderMethod, SceneHandle } from './scene-handle.js';

export type ToLoader =
  | { kind: 'open'; scene: number; file: string | Uint8Array; framing?: FlattenOptions['framing'] }
  | { kind: 'call'; scene: number; id: number; method: ReaderMethod; argument: unknown }
  | { kind: 'surveyed'; scene: number; pixels: SurveyedPixel[] }
  | { kind: 'close'; scene: number };

export type FromLoader =
  | { scene: number; warning: string }
  /** During the call `during`. */
  | { scene: number; during: number; survey: LentScene }
  | { id: number; result?: unknown; error?: object };

/**
 * Scenes that come as files or their bytes. They are read on a thread of their own, so that the event loop goes on, an
 * interrupt is heard at once, and a file that exhausts JavaScript's heap costs an error and not the process.
 */
export class FileScenes {
  private thread: LoaderThread | undefined;

  constructor(private readonly tracer: Tracer) {}

  /** Starts the thread, which takes a moment, ahead of the first scene. */
  prepare(): LoaderThread {
    if (!this.thread || this.thread.ended) this.thread = new LoaderThread(this.tracer);
    return this.thread;
  }

  open(
    file: string | Uint8Array,
    onWarning: (message: string) => void,
    framing?: FlattenOptions['framing'],
  ): SceneHandle {
    return this.prepare().open(file, onWarning, framing);
  }

  close(): void {
    this.thread?.close();
  }
}

/** Whether it is worth waiting for a scene's own render settings before the options are checked. */
export const hasSavedSettings = (scene: unknown): boolean => typeof scene === 'string' && /\.blend$/i.test(scene);

class LoaderThread {
  ended: Error | undefined;
  private readonly worker: Worker;
  private readonly listeners = new Map<number, (message: string) => void>();
  private readonly calls = new Map<
    number,
    { resolve(result: never): void; reject(error: unknown): void; surveyor: Surveyor }
  >();
  private readonly link: PackerLink;
  private nextId = 0;

  constructor(private readonly tracer: Tracer) {
    this.link = tracer.linkPacker();
    const { invitation } = this.link;
    this.worker = new Worker(new URL('./loader-thread.js', import.meta.url), {
      workerData: invitation,
      transferList: [invitation.port],
      // A scene module sees the program's arguments and environment. Its flags for Node, such as --eval, are its own.
      argv: process.argv.slice(2),
      env: SHARE_ENV,
      execArgv: [],
    });
    this.worker
      .on('message', (message: FromLoader) => this.receive(message))
      .on('error', (error) => this.end(LoaderError.of(error)))
      .on('exit', (status) => this.end(LoaderError.of(new Error(`it called process.exit(${status})`))))
      .unref();
  }

  open(
    file: string | Uint8Array,
    onWarning: (message: string) => void,
    framing?: FlattenOptions['framing'],
  ): SceneHandle {
    const scene = this.nextId++;
    this.listeners.set(scene, onWarning);
    const own = typeof file === 'string' ? file : new Uint8Array(file);
    this.worker.postMessage(
      { kind: 'open', scene, file: own, framing } satisfies ToLoader,
      typeof own === 'string' ? [] : [own.buffer],
    );
    return {
      call: (method, argument) =>
        new Promise((resolve, reject) => {
          if (this.ended) throw this.ended;
          const id = this.nextId++;
          this.calls.set(id, { resolve, reject, surveyor: new Surveyor(this.tracer) });
          this.worker.ref();
          this.worker.postMessage({ kind: 'call', scene, id, method, argument } satisfies ToLoader);
        }),
      close: () => {
        this.listeners.delete(scene);
        this.worker.postMessage({ kind: 'close', scene } satisfies ToLoader);
      },
    };
  }

  close(reason: Error = LoaderError.closed()): void {
    this.end(reason);
    void this.worker.terminate();
  }

  private receive(message: FromLoader): void {
    if ('warning' in message) this.listeners.get(message.scene)?.(message.warning);
    else if ('survey' in message) void this.survey(message);
    else this.settle(message);
  }

  private async survey({ scene, during, survey }: Extract<FromLoader, { during: number }>): Promise<void> {
    try {
      const pixels = await this.calls.get(during)?.surveyor.survey(this.link.open(survey));
      if (pixels) this.worker.postMessage({ kind: 'surveyed', scene, pixels } satisfies ToLoader);
    } catch (error) {
      this.close(error as Error);
    }
  }

  private settle({ id, result, error }: Extract<FromLoader, { id: number }>): void {
    const call = this.calls.get(id);
    this.calls.delete(id);
    if (this.calls.size === 0) this.worker.unref();
    const { packed } = (result ?? {}) as { packed?: LentScene };
    try {
      if (error) throw Object.assign(new Error(), error);
      call?.resolve((packed ? { ...(result as object), packed: this.link.open(packed) } : result) as never);
    } catch (failure) {
      call?.reject(failure);
    }
    call?.surveyor.release();
  }

  private end(error: Error): void {
    this.ended ??= error;
    for (const { reject, surveyor } of this.calls.values()) {
      reject(this.ended);
      surveyor.release();
    }
    this.calls.clear();
  }
}
