import type { Socket } from 'node:net';
import { TransportError, violation } from '../../errors.js';
import { deferred } from '../../promises.js';

const MAX_LINE_BYTES = 1024;
const NEWLINE = 0x0a;

/** Reads the few short lines of a handshake. Unlike node:readline, it bounds them, and gives back the bytes after. */
export class LineReader {
  private unread: Buffer = Buffer.alloc(0);
  private failure: unknown;
  private changed = deferred();

  constructor(private readonly socket: Socket) {
    socket
      .on('data', this.onData)
      .on('error', this.onEnd)
      .on('close', () => this.onEnd());
  }

  async next(): Promise<string> {
    for (;;) {
      const end = this.unread.indexOf(NEWLINE);
      if ((end < 0 ? this.unread.length : end) > MAX_LINE_BYTES)
        throw violation('something other than a rayfabric handshake');
      if (end >= 0) {
        const line = this.unread.toString('utf8', 0, end);
        this.unread = this.unread.subarray(end + 1);
        return line;
      }
      if (this.failure) throw this.failure;
      await this.changed.promise;
      this.changed = deferred();
    }
  }

  /** Gives what has arrived after the last line. */
  stop(): Uint8Array {
    this.socket.off('data', this.onData);
    if (this.failure) throw this.failure;
    return this.unread;
  }

  private readonly onData = (bytes: Buffer): void => {
    this.unread = Buffer.concat([this.unread, bytes]);
    this.changed.resolve();
  };

  private readonly onEnd = (error?: Error): void => {
    this.failure ??= error ?? new TransportError('unreachable', 'the peer hung up during the handshake');
    this.changed.resolve();
  };
}
