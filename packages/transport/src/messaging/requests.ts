import type { TransportError } from '../errors.js';
import { type Deferred, deferred, ignorable, onAbort, RESOLVED } from '../promises.js';
import type { Message } from './api.js';

/** Requests that await their replies, by message id. */
export class Requests {
  private readonly pending = new Map<number, Deferred<Message>>();

  /** Settles only once `sent` has, so that by then the request's memory is the caller's again. */
  expect(id: number, sent: Promise<void>, signal?: AbortSignal): Promise<Message> {
    const reply = deferred<Message>();
    this.pending.set(id, reply);
    const giveUp = (reason: unknown): void => {
      this.pending.delete(id);
      reply.reject(reason);
    };
    onAbort(signal, reply.promise, giveUp);
    if (sent === RESOLVED) return reply.promise;
    ignorable(reply.promise);
    return sent.catch(giveUp).then(() => reply.promise);
  }

  answer(id: number, message: Message): void {
    const reply = this.pending.get(id);
    this.pending.delete(id);
    if (reply) reply.resolve(message);
    else message.discard();
  }

  fail(id: number, reason: TransportError): void {
    this.pending.get(id)?.reject(reason);
    this.pending.delete(id);
  }

  close(reason: TransportError): void {
    for (const reply of this.pending.values()) reply.reject(reason);
    this.pending.clear();
  }
}
