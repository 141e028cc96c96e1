// Packing on another thread of the process, which then holds up nothing else. That thread allocates from the tracer's
// own heap, so no blob is copied: it lends each to the tracer, which says when it has finished with it.
import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { FlatScene } from '@rayfabric/scene';
import type { HeldBlob } from './api.js';
import type { Manifest } from './manifest.js';
import { Heap, type SharedHeap } from './memory/heap.js';
import { PackingQueue } from './packing-queue.js';
import { BlobFiles } from './paging/blob-files.js';
import type { TaskRunner, Tasks } from './pool.js';
import { Runtime } from './runtime.js';

/** For `new RemotePacker`. Post it to the thread, with `port` in the transfer list. */
export interface PackerInvitation {
  heap: SharedHeap;
  threads: number;
  residentBytes: number;
  files?: Pick<BlobFiles, 'folder' | 'maxBytes'>;
  port: MessagePort;
}

/** A packed scene on its way to the tracer, with the address of each of the manifest's blobs that is not in a file. */
export interface LentScene {
  manifest: Manifest;
  addresses: (number | undefined)[];
}

type Request = { id: number; name: keyof Tasks; task: never };
type Reply = { id: number; result?: unknown; error?: unknown } | { returned: string };

/** The tracer's end. */
export class PackerHost {
  readonly invitation: PackerInvitation;
  private readonly port: MessagePort;

  constructor(private readonly runtime: Runtime) {
    const { port1, port2 } = new MessageChannel();
    const { heap, pool, residentBytes } = runtime;
    const files = runtime.files && { folder: runtime.files.folder, maxBytes: runtime.files.maxBytes };
    this.invitation = { heap: heap.shared, threads: pool.threads, residentBytes, files, port: port2 };
    this.port = port1.on('message', ({ id, name, task }: Request) =>
      pool.run(name, task).then(
        (result) => this.reply({ id, result }),
        (error) => this.reply({ id, error }),
      ),
    );
    this.port.unref();
  }

  borrow({ manifest, addresses }: LentScene): HeldBlob[] {
    const { heap, blobs } = this.runtime;
    return manifest.blobs.flatMap(({ hash, size }, index) => {
      const address = addresses[index];
      return address === undefined
        ? []
        : blobs.adopt(heap.view(address, size), hash, () => this.reply({ returned: hash }));
    });
  }

  private reply(reply: Reply): void {
    this.port.postMessage(reply);
  }
}

/** The other thread's end. */
export class RemotePacker implements TaskRunner {
  readonly threads: number;
  readonly files: BlobFiles | undefined;
  private readonly port: MessagePort;
  private readonly runtime: Runtime;
  private readonly queue: PackingQueue;
  private readonly loans = new Map<string, HeldBlob[]>();
  private readonly pending = new Map<number, (reply: Extract<Reply, { id: number }>) => void>();
  private nextId = 0;

  constructor({ heap, threads, residentBytes, files, port }: PackerInvitation) {
    this.files = files && new BlobFiles(files.folder, files.maxBytes);
    this.threads = threads;
    this.runtime = new Runtime(new Heap(heap), this, residentBytes, this.files);
    this.queue = new PackingQueue(this.runtime);
    this.port = port.on('message', (reply: Reply) => this.receive(reply));
    // Its thread has other ways to stay alive, and so can tell when it is idle.
    this.port.unref();
  }

  /** The result must reach the tracer, or its blobs are never freed. */
  pack(scene: FlatScene): Promise<LentScene> {
    // Room may have been made for this scene, and the word of it comes by another port than the request.
    for (let next = receiveMessageOnPort(this.port); next; next = receiveMessageOnPort(this.port))
      this.receive(next.message);
    return this.queue.pack(scene, (manifest) => ({
      manifest,
      addresses: manifest.blobs.map(({ hash }) => this.lend(hash)),
    }));
  }

  run<Name extends keyof Tasks>(name: Name, task: Parameters<Tasks[Name]>[0]): Promise<ReturnType<Tasks[Name]>> {
    const id = this.nextId++;
    this.port.postMessage({ id, name, task });
    this.port.ref();
    return new Promise((resolve, reject) => {
      this.pending.set(id, ({ result, error }) => {
        this.pending.delete(id);
        if (this.pending.size === 0) this.port.unref();
        if (error) reject(error);
        else resolve(result as ReturnType<Tasks[Name]>);
      });
    });
  }

  private receive(reply: Reply): void {
    if ('returned' in reply) this.takeBack(reply.returned);
    else this.pending.get(reply.id)?.(reply);
  }

  private lend(hash: string): number | undefined {
    const blob = this.runtime.blobs.hold(hash);
    if (!blob) return undefined;
    this.loans.set(hash, [...(this.loans.get(hash) ?? []), blob]);
    return blob.bytes.byteOffset;
  }

  private takeBack(hash: string): void {
    const loans = this.loans.get(hash) ?? [];
    loans.pop()?.release();
    if (loans.length === 0) this.loans.delete(hash);
  }
}
