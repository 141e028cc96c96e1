import type { Timer } from '../../clock.js';
import { TransportError } from '../../errors.js';
import { bytesOf, checkMemory, type Memory } from '../../verbs/memory.js';
import type { Connection, Endpoint, Message } from '../api.js';
import type { BroadcastRoot, BroadcastRootOptions } from './api.js';
import { BlobServer, ServedBlob } from './blob-server.js';
import { checkName, type HeaderOf, ServiceChannel, type ServiceHeader, SMALL_BLOB_BYTES } from './protocol.js';
import { Tree } from './tree.js';

interface Member {
  /** Where it listens for other members. */
  address: string;
  readonly channel: ServiceChannel;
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
  private readonly blobServer = new BlobServer();
  private readonly trees = new Map<string, Tree<Member>>();
  private reassignTimer: Timer | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly fanout: number,
    private readonly patienceMs: number,
  ) {}

  add(connection: Connection): void {
    const member: Member = { address: '', channel: new ServiceChannel(connection) };
    member.channel.listen((header, message) => this.onMessage(member, header, message));
    connection.closed.then(() => {
      for (const tree of this.trees.values()) tree.drop(member, this.endpoint.clock.now());
    });
  }

  publish(name: string, memory: Memory): void {
    checkName(name);
    if (this.trees.has(name)) return;
    this.blobServer.blobs.set(name, new ServedBlob(checkMemory(memory), memory.byteLength));
    const onAssigned = (member: Member, relay?: Member): void =>
      member.channel.send({ type: 'source', name, address: relay?.address ?? '' });
    this.trees.set(name, new Tree(this.fanout, onAssigned));
  }

  withdraw(name: string): Promise<void> {
    for (const { channel } of this.trees.get(name)?.unfinished ?? []) {
      channel.send({ type: 'missing', name, reason: 'was withdrawn' });
    }
    this.trees.delete(name);
    return this.blobServer.remove(name);
  }

  private onMessage(member: Member, header: ServiceHeader, message: Message): void {
    const nowMs = this.endpoint.clock.now();
    switch (header.type) {
      case 'join':
        member.address = header.address;
        message.reply('');
        break;
      case 'get':
        this.onGet(header, message);
        break;
      case 'size':
        message.reply('', { header: this.blobServer.blobs.get(header.name)?.memory.byteLength });
        break;
      case 'want':
        this.onWant(member, header.name, header.byteLength);
        break;
      case 'have':
        if (!this.whyMissing(header.name, header.byteLength)) this.trees.get(header.name)?.have(member, nowMs);
        break;
      case 'drop':
        this.trees.get(header.name)?.drop(member, nowMs);
        break;
      case 'lost':
        this.trees.get(header.name)?.lost(member, (relay) => relay.address === header.address, nowMs);
        break;
      default:
        this.blobServer.serve(member.channel, header, message);
    }
  }

  private onGet({ name, byteLength }: HeaderOf<'get'>, request: Message): void {
    const reason = byteLength > SMALL_BLOB_BYTES ? 'is too large for a reply' : this.whyMissing(name, byteLength);
    const memory = reason ? '' : (this.blobServer.blobs.get(name) as ServedBlob).memory;
    // A copy, since the reply may still be waiting for a credit when the blob is withdrawn.
    request.reply(ArrayBuffer.isView(memory) ? Buffer.from(bytesOf(memory)) : memory, { header: reason });
  }

  private onWant(member: Member, name: string, byteLength: number): void {
    const reason = this.whyMissing(name, byteLength);
    if (reason) {
      member.channel.send({ type: 'missing', name, reason });
      return;
    }
    this.trees.get(name)?.want(member, this.endpoint.clock.now());
    this.scheduleReassignment();
  }

  private whyMissing(name: string, byteLength: number): string | undefined {
    const size = this.blobServer.blobs.get(name)?.memory.byteLength;
    if (size === byteLength) return undefined;
    return size === undefined ? 'is not published' : `has ${size} bytes, not ${byteLength}`;
  }

  private scheduleReassignment(): void {
    this.reassignTimer ??= this.endpoint.clock.setTimer(this.patienceMs / 2, this.reassignSlow, { background: true });
  }

  private readonly reassignSlow = (): void => {
    this.reassignTimer = undefined;
    for (const tree of this.trees.values()) {
      tree.reassignSlow(this.patienceMs, this.endpoint.clock.now());
      if (tree.unfinished.length > 0) this.scheduleReassignment();
    }
  };
}
