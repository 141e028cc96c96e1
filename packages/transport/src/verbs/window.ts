import { checkInteger, invalidArgument } from './checks.js';
import type { MemoryWindow, Segment } from './memory.js';
import { Region } from './region.js';
import { Resource } from './resource.js';

/** Made from both the window and the region, so that it ends before either does. */
class Binding extends Resource {
  constructor(
    parents: readonly Resource[],
    protected readonly release: () => void,
  ) {
    super('binding', parents);
  }
}

/** What every provider's memory windows have in common. */
export abstract class Window extends Resource implements MemoryWindow {
  private binding: Binding | undefined;

  constructor(private readonly owner: Resource) {
    super('memory window', [owner]);
  }

  bind({ region, offset, length }: Segment): { address: number; rkey: number } {
    this.checkAlive();
    if (!(region instanceof Region && region.isMadeFrom(this.owner) && region.access.localWrite)) {
      throw invalidArgument('a window needs a region of its own domain, with localWrite');
    }
    region.checkAlive();
    checkInteger("a segment's offset", offset, 0, region.length - 1);
    checkInteger("a segment's length", length, 1, region.length - offset);
    this.unbind();
    const remote = this.grant({ region, offset, length });
    this.binding = new Binding([this, region], () => this.revoke());
    return remote;
  }

  unbind(): void {
    this.binding?.destroy();
  }

  protected abstract grant(segment: Segment): { address: number; rkey: number };
  protected abstract revoke(): void;
}
