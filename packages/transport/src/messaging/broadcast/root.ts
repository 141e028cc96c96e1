import type { Timer } from '../../clock.js';
import { TransportError } from '../../errors.js';
import { bytesOf, checkMemory, type Memory } from '../../verbs/memory.js';
import type { Connection, Endpoint, Message } from '../api.js';
import type { BroadcastRoot, BroadcastRootOptions } from './api.js';
import { checkName, type Note, NoteLine, type NoteOf, SMALL_BLOB_BYTES } from './protocol.js';
import { Shelf, Stock } from './shelf.js';
import { Tree } from './tree.js';

interface Member {
  /** Where it listens for other members. */
  address: string;
  readonly line: NoteLine;
}

/** Makes `endpoint` the source of a broadcast. Add the connection to each member, which calls `joinBroadcast`. */
export function createBroadcastRoot(endpoint: Endpoint, options: BroadcastRootOptions = {}): BroadcastRoot {
  const { fanout = 2, patienceMs = 100 } = options;
  if (!Number.isInteger(fanout) || fanout < 1 || !(patienceMs > 0)) {
    throw new TransportError(
      'invalid-option',
      `fanout is ${fanout} and patienceMs ${patienceMs}; both must be positive`,
    );
  }
  return new Root(endpoint, fanout, patienceMs);
}

class Root implements BroadcastRoot {
  private readonly shelf = new Shelf();
  private readonly trees = new Map<string, Tree<Member>>();
  private rescueTimer: Timer | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly fanout: number,
    private readonly patienceMs: number,
  ) {}

  add(connection: Connection): void {
    const member: Member = { address: '', line: new NoteLine(connection) };
    member.line.listen((note, message) => this.onNote(member, note, message));
    connection.closed.then(() => {
      for (const tree of this.trees.values()) tree.drop(member, this.endpoint.clock.now());
    });
  }

  publish(name: string, memory: Memory): void {
    checkName(name);
    if (this.trees.has(name)) return;
    this.shelf.stocks.set(name, new Stock(checkMemory(memory), memory.byteLength));
    const direct = (member: Member, relay?: Member): void =>
      member.line.tell({ type: 'source', name, address: relay?.address ?? '' });
    this.trees.set(name, new Tree(this.fanout, direct));
  }

  withdraw(name: string): Promise<void> {
    for (const { line } of this.trees.get(name)?.unfinished ?? []) {
      line.tell({ type: 'missing', name, reason: 'was withdrawn' });
    }
    this.trees.delete(name);
    return this.shelf.remove(name);
  }

  private onNote(member: Member, note: Note, message: Message): void {
    const nowMs = this.endpoint.clock.now();
    switch (note.type) {
      case 'join':
        member.address = note.address;
        message.reply('');
        break;
      case 'get':
        this.onGet(note, message);
        break;
      case 'want':
        this.onWant(member, note.name, note.byteLength);
        break;
      case 'have':
        if (!this.whyMissing(note.name, note.byteLength)) this.trees.get(note.name)?.have(member, nowMs);
        break;
      case 'drop':
        this.trees.get(note.name)?.drop(member, nowMs);
        break;
      case 'lost':
        this.trees.get(note.name)?.lost(member, (relay) => relay.address === note.address, nowMs);
        break;
      default:
        this.shelf.serve(member.line, note, message);
    }
  }

  private onGet({ name, byteLength }: NoteOf<'get'>, request: Message): void {
    const reason = byteLength > SMALL_BLOB_BYTES ? 'is too large for a reply' : this.whyMissing(name, byteLength);
    const memory = reason ? '' : (this.shelf.stocks.get(name) as Stock).memory;
    // A copy, since the reply may still be waiting for a credit when the blob is withdrawn.
    request.reply(ArrayBuffer.isView(memory) ? Buffer.from(bytesOf(memory)) : memory, { header: reason });
  }

  private onWant(member: Member, name: string, byteLength: number): void {
    const reason = this.whyMissing(name, byteLength);
    if (reason) {
      member.line.tell({ type: 'missing', name, reason });
      return;
    }
    this.trees.get(name)?.want(member, this.endpoint.clock.now());
    this.scheduleRescue();
  }

  private whyMissing(name: string, byteLength: number): string | undefined {
    const size = this.shelf.stocks.get(name)?.memory.byteLength;
    if (size === byteLength) return undefined;
    return size === undefined ? 'is not published' : `has ${size} bytes, not ${byteLength}`;
  }

  private scheduleRescue(): void {
    this.rescueTimer ??= this.endpoint.clock.setTimer(this.patienceMs / 2, this.rescue, { background: true });
  }

  private readonly rescue = (): void => {
    this.rescueTimer = undefined;
    for (const tree of this.trees.values()) {
      tree.rescue(this.patienceMs, this.endpoint.clock.now());
      if (tree.unfinished.length > 0) this.scheduleRescue();
    }
  };
}
