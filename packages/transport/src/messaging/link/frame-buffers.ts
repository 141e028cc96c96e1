import type { ProtectionDomain, Segment } from '../../verbs/index.js';
import type { FrameMemory } from './wire.js';

/** Registered room for one frame. */
export interface FrameBuffer extends FrameMemory {
  /** Its place in the pool that made it. */
  readonly id: number;
  readonly segment: Segment;
}

/** A protection domain, or whatever counts its registrations. */
export type Registrar = Pick<ProtectionDomain, 'registerMemory'>;

/** Makes `count` buffers out of one region, since registration is costly on real adapters. */
export function allocateFrameBuffers(
  registrar: Registrar,
  { firstId, count, frameBytes }: { firstId: number; count: number; frameBytes: number },
): FrameBuffer[] {
  const slab = new Uint8Array(count * frameBytes);
  const region = registrar.registerMemory(slab, { localWrite: true });
  return Array.from({ length: count }, (_, index) => {
    const offset = index * frameBytes;
    return {
      id: firstId + index,
      bytes: Buffer.from(slab.buffer, offset, frameBytes),
      view: new DataView(slab.buffer, offset, frameBytes),
      segment: { region, offset, length: frameBytes },
    };
  });
}

/** Buffers for frames on their way out, shared by an endpoint's connections, each of which holds a bounded number. */
export class SendPool {
  private readonly free: FrameBuffer[] = [];
  private allocated = 0;

  constructor(
    private readonly registrar: Registrar,
    private readonly frameBytes: number,
  ) {}

  take(): FrameBuffer {
    if (this.free.length === 0) {
      const count = Math.max(2, Math.ceil(this.allocated / 2));
      this.free.push(
        ...allocateFrameBuffers(this.registrar, { firstId: this.allocated, count, frameBytes: this.frameBytes }),
      );
      this.allocated += count;
    }
    return this.free.pop() as FrameBuffer;
  }

  release(buffer: FrameBuffer): void {
    this.free.push(buffer);
  }
}
