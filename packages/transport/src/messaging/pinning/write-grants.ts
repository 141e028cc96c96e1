import { TransportError } from '../../errors.js';
import type { Memory, MemoryWindow, ProtectionDomain } from '../../verbs/index.js';
import type { RegistrationCache } from './registration-cache.js';

/** A key with which a peer can write to exactly one piece of memory, until it is revoked. */
export interface WriteGrant {
  readonly address: number;
  readonly rkey: number;
  revoke(): void;
}

/**
 * Opens memory to one peer, a transfer at a time: through a memory window where its registration is kept, and otherwise
 * by a registration of its own. An adapter's window has only 256 keys, so windows are never passed between peers.
 */
export class WriteGrants {
  private readonly idleWindows: MemoryWindow[] = [];
  private isClosed = false;

  constructor(
    private readonly domain: ProtectionDomain,
    private readonly cache: RegistrationCache,
  ) {}

  open(memory: Memory): WriteGrant {
    const grant = this.openWindow(memory);
    if (grant) return grant;
    const region = this.cache.registerMemory(memory, { remoteWrite: true });
    return { address: region.address, rkey: region.rkey, revoke: () => region.deregister() };
  }

  close(): void {
    this.isClosed = true;
    for (const window of this.idleWindows.splice(0)) window.destroy();
  }

  private openWindow(memory: Memory): WriteGrant | undefined {
    const window = this.idleWindows.pop() ?? this.domain.allocateMemoryWindow?.();
    if (!window) return undefined;
    const pinned = this.cache.find(memory);
    const revoke = (): void => {
      window.unbind();
      pinned?.release();
      if (this.isClosed) window.destroy();
      else this.idleWindows.push(window);
    };
    try {
      if (pinned) return { ...window.bind({ ...pinned, length: memory.byteLength }), revoke };
    } catch (error) {
      // A device may refuse a window, for its size say, and still take a region.
      if (!(error instanceof TransportError)) throw error;
    }
    revoke();
    return undefined;
  }
}
