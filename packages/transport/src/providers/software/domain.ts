import type { ProtectionDomain } from '../../verbs/device.js';
import type { Access, Memory } from '../../verbs/memory.js';
import type { QueuePairOptions, SharedReceiveQueueOptions } from '../../verbs/queues.js';
import { Resource } from '../../verbs/resource.js';
import type { SoftwareDevice } from './device.js';
import { SoftwareQueuePair } from './queue-pair.js';
import { SoftwareSharedReceiveQueue } from './receive-queue.js';
import { SoftwareRegion } from './region.js';
import { SoftwareWindow } from './window.js';

export class SoftwareDomain extends Resource implements ProtectionDomain {
  readonly device: SoftwareDevice;

  constructor(device: SoftwareDevice) {
    super('protection domain', [device]);
    this.device = device;
  }

  registerMemory(memory: Memory, access: Access = {}): SoftwareRegion {
    return new SoftwareRegion(this, memory, access);
  }

  allocateMemoryWindow(): SoftwareWindow {
    return new SoftwareWindow(this);
  }

  createSharedReceiveQueue(options: SharedReceiveQueueOptions): SoftwareSharedReceiveQueue {
    return new SoftwareSharedReceiveQueue(this, options);
  }

  createQueuePair(options: QueuePairOptions): SoftwareQueuePair {
    return new SoftwareQueuePair(this, options);
  }

  protected release(): void {}
}
