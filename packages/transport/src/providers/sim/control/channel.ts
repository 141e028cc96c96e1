import { TransportError } from '../../../errors.js';
import { Fifo } from '../../../fifo.js';
import type { ControlChannel } from '../../../verbs/index.js';
import type { Endpoint, ManagementNetwork } from './management-network.js';

const MAX_MESSAGE_BYTES = 64 * 1024;

/** One end of a control channel between two simulated processes. */
export class SimulatedChannel implements ControlChannel {
  readonly encrypted = false;
  readonly closed: Promise<TransportError>;
  private peer!: SimulatedChannel;
  private readonly inbox = new Fifo<unknown>();
  private readonly readers = new Fifo<{ resolve(message: unknown): void; reject(reason: TransportError): void }>();
  private reason: TransportError | undefined = undefined;
  private announceEnd!: (reason: TransportError) => void;

  private constructor(
    private readonly network: ManagementNetwork,
    private readonly endpoint: Endpoint,
    readonly localAddress: string,
    readonly remoteAddress: string,
  ) {
    this.closed = new Promise((resolve) => {
      this.announceEnd = resolve;
    });
    endpoint.handles.add(this);
  }

  static pair(
    network: ManagementNetwork,
    [near, nearAddress]: [Endpoint, string],
    [far, farAddress]: [Endpoint, string],
  ): [SimulatedChannel, SimulatedChannel] {
    const first = new SimulatedChannel(network, near, nearAddress, farAddress);
    const second = new SimulatedChannel(network, far, farAddress, nearAddress);
    first.peer = second;
    second.peer = first;
    return [first, second];
  }

  get remoteHost(): number {
    return this.peer.endpoint.host;
  }

  send(message: unknown): void {
    const json = JSON.stringify(message);
    if (json === undefined || Buffer.byteLength(json) > MAX_MESSAGE_BYTES) {
      throw new TransportError('invalid-argument', 'a control message must be a JSON value of up to 64 KiB');
    }
    if (!this.reason) this.tellPeer(() => this.peer.take(JSON.parse(json)));
  }

  receive(): Promise<unknown> {
    if (this.inbox.length > 0) return Promise.resolve(this.inbox.shift());
    if (this.reason) return Promise.reject(this.reason);
    return new Promise((resolve, reject) => this.readers.push({ resolve, reject }));
  }

  close(): void {
    if (this.reason) return;
    this.tellPeer(() => this.peer.end(new TransportError('closed', `${this.localAddress} closed the connection`)));
    this.end(new TransportError('closed', `the connection to ${this.remoteAddress} was closed`));
  }

  private tellPeer(action: () => void): void {
    const { endpoint } = this.peer;
    this.network.carry(this.endpoint, endpoint.host, () => endpoint.processor.defer(action));
  }

  private take(message: unknown): void {
    if (this.reason) return;
    const reader = this.readers.shift();
    if (reader) reader.resolve(message);
    else this.inbox.push(message);
  }

  private end(reason: TransportError): void {
    if (this.reason) return;
    this.reason = reason;
    this.endpoint.handles.delete(this);
    this.endpoint.processor.defer(() => {
      for (const reader of this.readers.clear()) reader.reject(reason);
      this.announceEnd(reason);
    });
  }
}
