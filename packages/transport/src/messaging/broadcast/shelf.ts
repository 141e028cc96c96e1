import type { Memory, Message } from '../api.js';
import { slice } from '../memory.js';
import type { NoteOf } from './protocol.js';

interface Pull {
  note: NoteOf<'pull'>;
  request: Message;
}

/** A blob on offer, which may still be arriving. */
export class Stock {
  /** Pulls for chunks that have not arrived here yet. */
  private waiting: Pull[] = [];
  private readonly sending = new Set<Promise<void>>();

  constructor(
    readonly memory: Memory,
    /** How many bytes, from the start, can be passed on. */
    public arrived: number,
  ) {}

  serve(pull: Pull): void {
    const { offset, byteLength } = pull.note;
    if (offset + byteLength > this.arrived) {
      this.waiting.push(pull);
      return;
    }
    const sent = pull.request.reply(slice(this.memory, offset, byteLength));
    const forget = (): boolean => this.sending.delete(sent);
    this.sending.add(sent);
    sent.then(forget, forget);
  }

  advance(byteLength: number): void {
    this.arrived += byteLength;
    for (const pull of this.waiting.splice(0)) this.serve(pull);
  }

  /** Resolves when the memory is no longer read. */
  async retire(): Promise<void> {
    for (const { request } of this.waiting.splice(0)) request.reply('');
    await Promise.allSettled(this.sending);
  }
}

/** The blobs that one node passes on. */
export class Shelf {
  readonly stocks = new Map<string, Stock>();

  serve(note: NoteOf<'pull'>, request: Message): void {
    const stock = this.stocks.get(note.name);
    if (stock && note.offset + note.byteLength <= stock.memory.byteLength) stock.serve({ note, request });
    else request.reply('');
  }

  async remove(name: string): Promise<void> {
    const stock = this.stocks.get(name);
    this.stocks.delete(name);
    await stock?.retire();
  }
}
