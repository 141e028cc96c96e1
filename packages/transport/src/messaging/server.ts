import { TransportError } from '../errors.js';
import { Mailbox } from '../mailbox.js';
import { showOnly } from '../show-only.js';
import type { ControlChannel, Listener } from '../verbs/index.js';
import type { Abortable, Connection, Endpoint, Server, ServerOptions } from './api.js';
import { superviseListener } from './listener.js';

/** What a server needs of its endpoint. */
export interface ServerHost {
  establish(channel: ControlChannel): Promise<Connection>;
  onClose(): void;
}

export class ConnectionServer implements Server {
  static {
    showOnly(ConnectionServer, ['address']);
  }

  address = '';
  private readonly options: ServerOptions;
  private readonly host: ServerHost;
  private readonly arrivals = new Mailbox<Connection>();
  private listener: Listener | undefined;
  private closed = false;

  constructor(
    readonly endpoint: Endpoint,
    options: ServerOptions,
    host: ServerHost,
  ) {
    this.options = options;
    this.host = host;
    const { onConnection } = options;
    if (onConnection) this.arrivals.listen((connection) => superviseListener(onConnection(connection), connection));
  }

  async start(): Promise<void> {
    const { address, token, tls, protocol, onRefusal } = this.options;
    const onChannel = (channel: ControlChannel): void => {
      this.host.establish(channel).then(
        (connection) => (this.closed ? connection.destroy() : this.arrivals.put(connection)),
        (error) => onRefusal?.(error, channel.remoteAddress),
      );
    };
    this.listener = await this.endpoint.device.listen({ address, token, tls, protocol, onRefusal, onChannel });
    this.address = this.listener.address;
  }

  accept(options?: Abortable): Promise<Connection> {
    return this.arrivals.take(options?.signal);
  }

  [Symbol.asyncIterator](): AsyncIterator<Connection> {
    return this.arrivals.iterator();
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.listener?.close();
    for (const unaccepted of this.arrivals.waiting.clear()) unaccepted.destroy();
    this.arrivals.end(new TransportError('closed', 'the server was closed'));
    this.host.onClose();
  }
}
