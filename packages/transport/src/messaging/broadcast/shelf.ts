import type { Memory } from '../../verbs/memory.js';
import type { Message } from '../api.js';
import { Feed, type Supply } from './feed.js';
import type { Note, NoteLine, NoteOf } from './protocol.js';

/** A blob on offer, which may still be arriving. */
export class Stock implements Supply {
  private readonly feeds = new Set<Feed>();

  constructor(
    readonly memory: Memory,
    public arrived: number,
  ) {}

  feed(line: NoteLine, pull: NoteOf<'pull'>, request: Message): void {
    const feed = new Feed(this, line, pull, request);
    this.feeds.add(feed);
    feed.finished.then(() => this.feeds.delete(feed));
    feed.pump();
  }

  stopFeeding(line: NoteLine): void {
    for (const feed of this.feeds) if (feed.line === line) feed.stop();
  }

  advanceTo(arrived: number): void {
    this.arrived = arrived;
    for (const feed of this.feeds) feed.pump();
  }

  /** Resolves when the memory is no longer read. */
  async retire(): Promise<void> {
    for (const feed of this.feeds) feed.stop();
    await Promise.all(Array.from(this.feeds, (feed) => feed.finished));
  }
}

/** The blobs that one node passes on. */
export class Shelf {
  readonly stocks = new Map<string, Stock>();

  /** Acts on the notes that are for a source, and ignores the rest. */
  serve(line: NoteLine, note: Note, message: Message): void {
    if (note.type === 'cancel') this.stocks.get(note.name)?.stopFeeding(line);
    if (note.type !== 'pull') return;
    const stock = this.stocks.get(note.name);
    if (stock?.memory.byteLength === note.byteLength && note.offset < note.byteLength) stock.feed(line, note, message);
    else message.reply('', { header: false });
  }

  async remove(name: string): Promise<void> {
    const stock = this.stocks.get(name);
    this.stocks.delete(name);
    await stock?.retire();
  }
}
