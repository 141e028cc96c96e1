import { TransportError } from '../../../errors.js';
import { Mailbox } from '../../../mailbox.js';
import { deferred } from '../../../promises.js';
import type { ControlChannel } from '../../../verbs/index.js';
import type { Endpoint, ManagementNetwork } from './management-network.js';

const MAX_MESSAGE_BYTES = 64 * 1024;

/** One end of a control channel between two simulated processes. */
export class SimulatedChannel implements ControlChannel {
  readonly encrypted = false;
  private readonly ending = deferred<TransportError>();
  readonly closed = this.ending.promise;
  private peer!: SimulatedChannel;
  private readonly inbox = new Mailbox<unknown>();
  private reason: TransportError | undefined = undefined;

  private constructor(
    private readonly network: ManagementNetwork,
    private readonly endpoint: Endpoint,
    readonly localAddress: string,
    readonly remoteAddress: string,
  ) {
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
    return this.inbox.take();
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
    if (!this.reason) this.inbox.put(message);
  }

  private end(reason: TransportError): void {
    if (this.reason) return;
    this.reason = reason;
    this.endpoint.handles.delete(this);
    this.endpoint.processor.defer(() => {
      this.inbox.end(reason);
      this.ending.resolve(reason);
    });
  }
}
