import { Duplex } from 'node:stream';
import { TransportError } from '../errors.js';
import type { Connection } from './api.js';

/** Writes are cut into messages of at most this size, so the reader never allocates more for one. */
const PIECE_BYTES = 1 << 20;

/** A byte stream made of messages. An empty message ends it, so each direction closes on its own, as in TCP. */
export class ConnectionStream extends Duplex {
  private readonly connection: Connection;

  constructor(connection: Connection) {
    super({ highWaterMark: PIECE_BYTES });
    this.connection = connection;
    connection.closed.then((reason) => {
      if (reason.code !== 'closed') this.destroy(reason);
    });
  }

  override _read(): void {
    this.connection
      .receive()
      .then((message) => message.bytes())
      .then(
        (bytes) => this.push(bytes.byteLength > 0 ? bytes : null),
        (error) => this.destroy(error),
      );
  }

  override _writev(writes: { chunk: Buffer }[], callback: (error?: Error) => void): void {
    const sends: Promise<void>[] = [];
    for (const { chunk } of writes) {
      for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
        sends.push(this.connection.send(chunk.subarray(start, start + PIECE_BYTES)));
      }
    }
    Promise.all(sends).then(() => callback(), callback);
  }

  override _final(callback: (error?: Error) => void): void {
    this.connection.send('').then(() => callback(), callback);
  }

  override _destroy(error: Error | null, callback: (error: Error | null) => void): void {
    if (this.writableFinished) this.connection.close();
    else this.connection.destroy(new TransportError('closed', 'the stream was destroyed', { cause: error }));
    callback(error);
  }
}
