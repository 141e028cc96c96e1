import { MEMLOCK_REMEDY, TransportError } from '../../errors.js';
import type { ResolvedOptions } from '../../option-specs.js';
import type { AsyncEvent, Device, ProtectionDomain, QueuePair } from '../../verbs/index.js';
import { Pinning } from '../pinning/pinning.js';
import { type Account, CONTROL_BUFFERS } from './budget.js';
import { SendPool } from './frame-buffers.js';
import { hasSharedReceiveQueues, ReceivePool } from './receive-pool.js';
import { frameBytesFor } from './wire.js';

/** One peer's claim on receive buffers. */
export interface PoolShare {
  readonly pool: ReceivePool;
  readonly account: Account;
  /** Call once the peer's queue pairs are destroyed. */
  release(): void;
}

/** What the connections of one endpoint have in common. */
export class Resources {
  readonly domain: ProtectionDomain;
  readonly pinning: Pinning;
  readonly sendPool: SendPool;
  readonly eventHandlers = new Map<QueuePair, (event: AsyncEvent) => void>();
  peakBufferBytes = 0;
  private bufferBytes = 0;
  private readonly frameBytes: number;
  private readonly pools = new Set<ReceivePool>();
  private sharedPool: ReceivePool | undefined;

  constructor(
    readonly device: Device,
    readonly settings: ResolvedOptions,
  ) {
    this.frameBytes = frameBytesFor(settings.eagerThreshold);
    this.domain = device.allocateProtectionDomain();
    this.pinning = new Pinning(device, this.domain, settings);
    this.sendPool = new SendPool(this.pinning.cache, this.frameBytes);
    device.onEvent((event) => {
      if ('queuePair' in event) this.eventHandlers.get(event.queuePair)?.(event);
    });
  }

  /** Posts a new peer's receives, which must come before it learns where to send. */
  admitPeer(): PoolShare {
    const { buffers, creditWindow, flowControl } = this.settings;
    const isShared = buffers === 'shared' && hasSharedReceiveQueues(this.device);
    const pool = isShared ? this.openSharedPool() : this.createPool(creditWindow + CONTROL_BUFFERS, creditWindow);
    const { budget } = pool;
    const account = budget.open();
    if (!account) throw this.poolExhausted(budget.capacity);
    if (flowControl === 'none') {
      // Nothing will tell of demand, so post the window that credits could have grown to.
      budget.want(account, creditWindow);
      budget.setQuota(account, budget.allowance(account));
    }
    return { pool, account, release: () => (pool === this.sharedPool ? budget.close(account) : this.destroy(pool)) };
  }

  close(): void {
    for (const pool of this.pools) this.destroy(pool);
    this.eventHandlers.clear();
    this.device.close();
  }

  private poolExhausted(capacity: number): TransportError {
    const fault = `the ${capacity} receive buffers of ${this.frameBytes} bytes leave no room for another peer`;
    const { maxPoolBytes, limitBytes } = this.pinning;
    return maxPoolBytes < this.settings.poolBytes
      ? new TransportError(
          'memlock-limit',
          `${fault}, with locked memory limited to ${limitBytes / 1024} KiB; ${MEMLOCK_REMEDY}`,
        )
      : new TransportError('pool-exhausted', `${fault}; raise poolBytes or lower eagerThreshold`);
  }

  private destroy(pool: ReceivePool): void {
    if (this.pools.delete(pool)) pool.destroy();
  }

  private openSharedPool(): ReceivePool {
    const { maxQueueDepth, maxCompletionQueueDepth } = this.device.capabilities;
    const affordable = Math.floor(Math.min(this.settings.poolBytes, this.pinning.maxPoolBytes) / this.frameBytes);
    this.sharedPool ??= this.createPool(Math.max(1, Math.min(affordable, maxQueueDepth, maxCompletionQueueDepth)), 1);
    return this.sharedPool;
  }

  private createPool(capacity: number, guaranteedCredits: number): ReceivePool {
    const onResize = (deltaBytes: number): void => {
      this.bufferBytes += deltaBytes;
      this.peakBufferBytes = Math.max(this.peakBufferBytes, this.bufferBytes);
    };
    const { device, domain, frameBytes } = this;
    const registrar = this.pinning.cache;
    const pool = new ReceivePool(device, domain, { registrar, frameBytes, capacity, guaranteedCredits, onResize });
    this.pools.add(pool);
    return pool;
  }
}
