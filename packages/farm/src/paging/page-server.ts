import type { Manifest, PageRun, Tracer } from '@rayfabric/tracer';
import type { Memory, Message } from '@rayfabric/transport';
import type { NodeRegistry } from '../coordinator/node-registry.js';
import type { WorkerLink } from '../coordinator/worker-link.js';
import { FarmError, reasonOf } from '../errors.js';
import { MAX_HOMES } from './homes.js';
import { readCoordinatorRequest } from './messages.js';

/** The coordinator's copy of the scenes, for nodes that page them. */
export interface PageOrigin {
  /** If the coordinator itself pages the scene, keeps its pageable blobs readable until this is released. */
  holdPaged(manifest: Manifest): { release(): void } | undefined;
  pageIndex(hash: string): Uint8Array;
  read(run: PageRun): Memory;
}

export function originIn(tracer: Tracer): PageOrigin {
  return {
    holdPaged: (manifest) => (tracer.pages.wouldPage(manifest) ? tracer.open(manifest) : undefined),
    pageIndex: (hash) => tracer.pages.pageIndex(hash),
    read: (run) => tracer.pages.read(run),
  };
}

/** The coordinator's part in paging: it is every page's last resort, and tells the nodes which of them are homes. */
export class PageServer {
  /** Their addresses, by node. */
  private readonly homes = new Map<number, string>();

  constructor(
    private readonly origin: PageOrigin | undefined,
    private readonly registry: NodeRegistry,
    /** Told if the coordinator's own copy is bad, which no node can make up for. */
    private readonly onDamage: (error: FarmError) => void,
  ) {}

  answer(request: Message): void {
    const header = readCoordinatorRequest(request.header);
    try {
      const bytes = header.type === 'pages' ? this.origin?.read(header.run) : this.origin?.pageIndex(header.hash);
      if (bytes) void request.reply(bytes);
      else request.fail('this coordinator serves no pages');
    } catch (error) {
      request.fail(reasonOf(error));
      if ((error as { code?: string }).code === 'corrupt-blob')
        this.onDamage(new FarmError('scene-failed', reasonOf(error)));
    }
  }

  introduceHomes(link: WorkerLink): void {
    for (const [node, address] of this.homes) link.send({ type: 'home', node, address });
  }

  addHome(node: number, address: string): void {
    if (this.homes.size === MAX_HOMES) return;
    this.homes.set(node, address);
    for (const { link } of this.registry.nodes) link?.send({ type: 'home', node, address });
  }

  removeHome(node: number): void {
    if (this.homes.delete(node)) for (const { link } of this.registry.nodes) link?.send({ type: 'home', node });
  }
}
