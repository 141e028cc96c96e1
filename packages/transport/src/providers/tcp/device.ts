import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { realClock } from '../../clock.js';
import { TransportError } from '../../errors.js';
import { Fifo } from '../../fifo.js';
import { onAbort } from '../../promises.js';
import { invalidArgument } from '../../verbs/checks.js';
import type { DialOptions, Listener, ListenOptions, SecurityOptions } from '../../verbs/connection-manager.js';
import type { PathAttributes } from '../../verbs/queues.js';
import { SOFTWARE_CAPABILITIES, SoftwareDevice, type SoftwareQueuePair, type Wire } from '../software/index.js';
import { Spinner } from '../spinner.js';
import { formatAddress, isLoopback, parseAddress } from './address.js';
import { TcpChannel } from './channel.js';
import { type Role, shakeHands } from './handshake.js';
import { nextSecretKey } from './keys.js';

const HANDSHAKE_MS = 10_000;
/** Beyond this many unfinished handshakes the oldest is dropped, so that silent strangers cannot keep a peer out. */
const MAX_HANDSHAKES = 512;
const BACKLOG = 4096;

/** Verbs over ordinary sockets. All of a peer's traffic goes through the listener's one port. */
export class TcpDevice extends SoftwareDevice {
  readonly provider = 'tcp';
  readonly name = 'tcp';
  /** Listeners, channels, and dials in progress. */
  private readonly open = new Set<{ close(): void }>();
  private readonly deliveries = new Fifo<() => void>();
  private readonly spinner = new Spinner();
  private readonly busyPoll: boolean;

  constructor({ busyPoll = false }: { busyPoll?: boolean } = {}) {
    super(realClock, { ...SOFTWARE_CAPABILITIES, stridedWrites: true });
    this.busyPoll = busyPoll;
  }

  async listen(options: ListenOptions): Promise<Listener> {
    checkSecurity(options);
    const { address = '127.0.0.1:0' } = options;
    const { host, port } = parseAddress(address);
    const unavailable = (cause: NodeJS.ErrnoException): never => {
      throw new TransportError(
        'address-unavailable',
        `cannot listen at ${address} (${cause.code}); use a free port on one of this host's addresses`,
        { cause },
      );
    };
    const { address: ip } = await lookup(host).catch(unavailable);
    if (!options.token && !isLoopback(ip))
      throw invalidArgument(`listening at ${address}, beyond loopback, needs a token`);

    const handshakes = new Set<Socket>();
    const server = createServer({ noDelay: true }, (socket) => this.accept(socket, handshakes, options));
    await once(server.listen({ host: ip, port, backlog: BACKLOG }), 'listening').catch(unavailable);
    // A failed accept, for want of descriptors, costs that connection alone.
    server.on('error', (cause) => options.onRefusal?.(asTransportError(cause, address), address));
    const listener = {
      address: formatAddress(ip, (server.address() as AddressInfo).port),
      close: (): void => {
        if (!this.open.delete(listener)) return;
        server.close();
        for (const socket of handshakes) socket.destroy();
        handshakes.clear();
      },
    };
    this.keep(listener);
    return listener;
  }

  async dial(address: string, options: DialOptions = {}): Promise<TcpChannel> {
    const { signal, timeoutMs = HANDSHAKE_MS } = options;
    this.checkAlive();
    checkSecurity(options);
    signal?.throwIfAborted();
    const socket = connect({ ...parseAddress(address), noDelay: true });
    const dialling = { close: (): void => void socket.destroy(new TransportError('closed', 'the device was closed')) };
    this.open.add(dialling);
    const established = this.establish(socket, 'dialler', options, timeoutMs);
    onAbort(signal, established, dialling.close);
    try {
      return await established;
    } catch (error) {
      throw signal?.aborted ? signal.reason : asTransportError(error as Error, address);
    } finally {
      this.open.delete(dialling);
    }
  }

  openWire(queuePair: SoftwareQueuePair, path: Required<PathAttributes>): Wire {
    if (!(path.channel instanceof TcpChannel))
      throw invalidArgument('on tcp, a queue pair needs the channel that its peer was met on');
    return path.channel.openWire(queuePair, path);
  }

  /** What a read has completed is delivered as the read ends, so a reply leaves in the same burst as its acknowledgement. */
  override scheduleDelivery(deliver: () => void): void {
    this.deliveries.push(deliver);
    realClock.defer(this.deliver);
  }

  protected nextKey(): number {
    return nextSecretKey();
  }

  private readonly deliver = (): void => {
    for (let deliver = this.deliveries.shift(); deliver; deliver = this.deliveries.shift()) deliver();
  };

  private readonly afterRead = (isWithinFrame: boolean): void => {
    this.deliver();
    // A large payload is bound by the link or by copying, and polling would only take the processor from that.
    if (!isWithinFrame) this.spinner.noteTraffic();
  };

  private async accept(socket: Socket, handshakes: Set<Socket>, options: ListenOptions): Promise<void> {
    const address = formatAddress(socket.remoteAddress ?? '', socket.remotePort ?? 0);
    if (handshakes.size >= MAX_HANDSHAKES) {
      const [oldest] = handshakes;
      handshakes.delete(oldest);
      oldest.destroy();
    }
    handshakes.add(socket);
    const outcome = await this.establish(socket, 'listener', options, HANDSHAKE_MS).catch((error: Error) => error);
    const isWanted = handshakes.delete(socket);
    if (outcome instanceof TcpChannel) isWanted ? options.onChannel(outcome) : outcome.close();
    else if (isWanted) options.onRefusal?.(asTransportError(outcome, address), address);
  }

  private async establish(
    socket: Socket,
    role: Role,
    options: SecurityOptions,
    timeoutMs: number,
  ): Promise<TcpChannel> {
    const timer = realClock.setTimer(timeoutMs, () =>
      socket.destroy(new TransportError('timed-out', `no handshake within ${timeoutMs} ms`)),
    );
    try {
      if (socket.connecting) await once(socket, 'connect');
      const channel = new TcpChannel(await shakeHands(socket, role, options), this.afterRead);
      if (this.busyPoll) this.spinner.count(+1);
      channel.closed.then(() => {
        this.open.delete(channel);
        if (this.busyPoll) this.spinner.count(-1);
      });
      this.keep(channel);
      return channel;
    } catch (error) {
      // The refusal has been written, and the peer should read it.
      socket.destroySoon();
      throw error;
    } finally {
      timer.cancel();
    }
  }

  private keep(opened: { close(): void }): void {
    this.open.add(opened);
    if (this.destroyed) opened.close();
    this.checkAlive();
  }

  protected release(): void {
    for (const opened of [...this.open]) opened.close();
  }
}

function checkSecurity({ tls, token }: SecurityOptions): void {
  if (token !== undefined && typeof token !== 'string') throw invalidArgument('the token must be a string');
  if (tls && !token) throw invalidArgument('tls needs a token, from which its key is made');
}

function asTransportError(cause: NodeJS.ErrnoException, address: string): TransportError {
  if (cause instanceof TransportError) return new TransportError(cause.code, `${address}: ${cause.message}`);
  return new TransportError('unreachable', `cannot reach ${address} (${cause.code ?? cause.message})`, { cause });
}
