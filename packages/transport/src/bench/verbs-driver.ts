import { TransportError } from '../errors.js';
import { RESOLVED } from '../promises.js';
import {
  type CompletionQueue,
  type ControlChannel,
  connectQueuePair,
  type ProtectionDomain,
  type QueuePair,
  type ReceiveRequest,
  type SendRequest,
  type WorkCompletion,
} from '../verbs/index.js';
import { EventCounter } from './event-counter.js';
import { exchange } from './exchange.js';
import type { Driver, Side } from './types.js';

/** perftest's defaults. */
const SEND_DEPTH = 128;
const RECEIVE_DEPTH = 512;
/** A stream keeps this many lists of requests posted on each queue. Only the last request of a list is signaled. */
const LISTS_IN_FLIGHT = 4;
const MAX_LIST_LENGTH = SEND_DEPTH / LISTS_IN_FLIGHT;

/** Bare queue pairs, with nothing of the messaging layer between the test and the provider. */
export async function openVerbsDriver(side: Side, channel: ControlChannel): Promise<Driver> {
  const driver = new VerbsDriver(side, channel);
  await driver.connect();
  return driver;
}

class VerbsDriver implements Driver {
  private readonly domain: ProtectionDomain;
  private readonly cq: CompletionQueue;
  private readonly queuePairs: QueuePair[] = [];
  /** One for each queue pair, with its index as the id. */
  private readonly receives: ReceiveRequest[] = [];
  private readonly arrivals = new EventCounter();
  private readonly completions = new EventCounter();
  private request: SendRequest = { id: 0, opcode: 'send', segments: [] };
  private onListComplete: ((queue: number) => void) | undefined;
  private moves = 0;

  constructor(
    private readonly side: Side,
    private readonly channel: ControlChannel,
  ) {
    const { device } = side.control.endpoint;
    const depth = Math.min(side.queues * (SEND_DEPTH + RECEIVE_DEPTH), device.capabilities.maxCompletionQueueDepth);
    this.domain = device.allocateProtectionDomain();
    this.cq = device.createCompletionQueue({ depth, onCompletions: (batch) => this.complete(batch) });
    channel.closed.then((error) => this.fail(error));
  }

  async connect(): Promise<void> {
    const { plan, control, queues } = this.side;
    const { domain, cq, channel } = this;
    const source = {
      region: domain.registerMemory(this.side.source, { remoteRead: true }),
      offset: 0,
      length: plan.bytes,
    };
    const target = { ...source, region: domain.registerMemory(this.side.target, { remoteWrite: true }) };
    for (let id = 0; id < queues; id++) {
      const queuePair = domain.createQueuePair({
        sendCq: cq,
        receiveCq: cq,
        sendDepth: SEND_DEPTH,
        receiveDepth: RECEIVE_DEPTH,
      });
      queuePair.modify({ state: 'init' });
      this.receives.push({ id, segments: [target] });
      queuePair.postReceive(new Array(RECEIVE_DEPTH).fill(this.receives[id]));
      this.queuePairs.push(queuePair);
    }
    const [local, lent] = plan.op === 'read' ? [target, source] : [source, target];
    const addresses = this.queuePairs.map(({ address }) => address);
    const peer = await exchange(control, { addresses, remoteAddress: lent.region.address, rkey: lent.region.rkey });
    for (const [pathIndex, queuePair] of this.queuePairs.entries()) {
      connectQueuePair(queuePair, { remote: peer.addresses[pathIndex], channel, pathIndex });
    }
    // perftest spins on the written memory. An event loop cannot, so a Write in a ping-pong carries an immediate.
    const immediate = plan.op === 'write' && plan.test === 'latency' ? 0 : undefined;
    const remote = plan.op === 'send' ? {} : { remoteAddress: peer.remoteAddress, rkey: peer.rkey };
    this.request = { id: 0, opcode: plan.op, segments: [local], signaled: false, immediate, ...remote };
  }

  move(): Promise<void> {
    const id = this.moves % this.queuePairs.length;
    const turn = Math.floor(this.moves++ / this.queuePairs.length);
    const isRead = this.side.plan.op === 'read';
    this.queuePairs[id].postSend([{ ...this.request, id, signaled: isRead || turn % MAX_LIST_LENGTH === 0 }]);
    return isRead ? this.completions.next(1) : RESOLVED;
  }

  stream(count: number): Promise<void> {
    const lists = LISTS_IN_FLIGHT * this.queuePairs.length;
    const listLength = Math.min(MAX_LIST_LENGTH, Math.ceil(count / lists));
    let unposted = count;
    const postList = (id: number): void => {
      if (unposted === 0) return;
      const list = new Array<SendRequest>(Math.min(listLength, unposted)).fill(this.request);
      list[list.length - 1] = { ...this.request, id, signaled: true };
      unposted -= list.length;
      this.queuePairs[id].postSend(list);
    };
    this.onListComplete = postList;
    for (let list = 0; list < lists; list++) postList(list % this.queuePairs.length);
    return this.completions.next(Math.ceil(count / listLength));
  }

  expect(count: number): Promise<void> {
    return this.arrivals.next(count);
  }

  close(): void {
    this.domain.destroy();
    this.cq.destroy();
    this.channel.close();
  }

  private complete(batch: WorkCompletion[]): void {
    for (const { id, status, opcode, byteLength } of batch) {
      if (status !== 'success') {
        this.fail(new TransportError('connection-lost', `a ${opcode} failed with ${status}`));
      } else if (opcode !== 'receive' && opcode !== 'receive-write') {
        this.onListComplete?.(id);
        this.completions.add();
      } else if (byteLength === this.side.plan.bytes) {
        this.queuePairs[id].postReceive([this.receives[id]]);
        this.arrivals.add();
      } else {
        this.fail(new TransportError('corrupted', `${byteLength} bytes came for ${this.side.plan.bytes}`));
      }
    }
  }

  private fail(error: Error): void {
    this.arrivals.fail(error);
    this.completions.fail(error);
  }
}
