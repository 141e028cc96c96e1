import type { Endpoint, Loan, Memory } from '@rayfabric/transport';

/** Memory for a display frame, into which nodes write. */
export interface FrameBuffer {
  readonly memory: Memory;
  readonly loan: Loan;
  /** Whoever draws or shows it, and each order that has not been answered. */
  users: number;
}

/** A display's frames, each registered once. One is used again only when no node can still be writing to it. */
export class FrameBuffers {
  private readonly free: FrameBuffer[] = [];
  private isClosed = false;

  constructor(private readonly endpoint: Endpoint) {}

  take(bytes: number): FrameBuffer {
    for (let buffer = this.free.pop(); buffer; buffer = this.free.pop()) {
      if (buffer.memory.byteLength >= bytes) return Object.assign(buffer, { users: 1 });
      buffer.loan.revoke();
    }
    const memory = this.endpoint.allocate(bytes);
    return { memory, loan: this.endpoint.lend(memory, { write: true }), users: 1 };
  }

  release(buffer: FrameBuffer): void {
    if (--buffer.users > 0) return;
    if (this.isClosed) buffer.loan.revoke();
    else this.free.push(buffer);
  }

  close(): void {
    this.isClosed = true;
    for (const buffer of this.free.splice(0)) buffer.loan.revoke();
  }
}
