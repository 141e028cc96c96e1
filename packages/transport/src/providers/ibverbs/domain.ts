import type { ProtectionDomain } from '../../verbs/device.js';
import type { Access, Memory, Segment } from '../../verbs/memory.js';
import type { QueuePairOptions, SharedReceiveQueueOptions } from '../../verbs/queues.js';
import { Resource } from '../../verbs/resource.js';
import { attempt, type Handle } from './addon.js';
import type { VerbsDevice } from './device.js';
import { VerbsQueuePair } from './queue-pair.js';
import { VerbsRegion } from './region.js';
import { VerbsSharedReceiveQueue } from './shared-receive-queue.js';
import { VerbsWindow, WindowBinder } from './window.js';

export class VerbsDomain extends Resource implements ProtectionDomain {
  readonly device: VerbsDevice;
  readonly handle: Handle;
  private binder: WindowBinder | undefined;

  constructor(device: VerbsDevice) {
    device.checkAlive();
    const handle = attempt(() => device.native.allocateDomain());
    super('protection domain', [device]);
    this.device = device;
    this.handle = handle;
  }

  registerMemory(memory: Memory, access: Access = {}): VerbsRegion {
    return new VerbsRegion(this, memory, access);
  }

  allocateMemoryWindow(): VerbsWindow | undefined {
    if (!this.device.port.device.memoryWindows) return undefined;
    this.binder ??= new WindowBinder(this);
    return this.binder.isUsable ? new VerbsWindow(this.binder) : undefined;
  }

  createSharedReceiveQueue(options: SharedReceiveQueueOptions): VerbsSharedReceiveQueue {
    return new VerbsSharedReceiveQueue(this, options);
  }

  createQueuePair(options: QueuePairOptions): VerbsQueuePair {
    return new VerbsQueuePair(this, options);
  }

  /** Whether the device's check of local keys will pass. */
  allows(segments: readonly Segment[], writing: boolean): boolean {
    return segments.every(({ region }) => region instanceof VerbsRegion && region.allows(this, writing));
  }

  protected release(): void {
    this.device.forget(this.handle);
  }
}
