import { checkKeys } from '../check-keys.js';
import type { Clock } from '../clock.js';
import { TransportError } from '../errors.js';
import { resolveOptions } from '../option-specs.js';
import type { TransportOptions } from '../options.js';
import { onAbort } from '../promises.js';
import { showOnly } from '../show-only.js';
import { checkInteger } from '../verbs/checks.js';
import type { ControlChannel, Device } from '../verbs/index.js';
import { checkMemory, type Memory } from '../verbs/memory.js';
import type {
  Connection,
  ConnectOptions,
  Endpoint,
  EndpointCounters,
  Loan,
  LoanAccess,
  Registration,
  Server,
  ServerOptions,
  TrafficCounters,
} from './api.js';
import { SessionConnection } from './connection.js';
import { shakeHands } from './link/handshake.js';
import { Resources } from './link/resources.js';
import { ConnectionServer } from './server.js';
import { emptyCounters, Session } from './session.js';

const HANDSHAKE_TIMEOUT_MS = 10_000;
const SERVER_KEYS: (keyof ServerOptions)[] = ['address', 'token', 'tls', 'protocol', 'onConnection', 'onRefusal'];
const CONNECT_KEYS: (keyof ConnectOptions)[] = ['token', 'tls', 'protocol', 'signal', 'timeoutMs'];

/** Messaging over a device of any provider. The endpoint owns the device from now on, and closes it. */
export function createEndpoint(device: Device, options?: TransportOptions): Endpoint {
  return new DeviceEndpoint(device, options);
}

export class DeviceEndpoint implements Endpoint {
  static {
    showOnly(DeviceEndpoint, ['device']);
  }

  readonly clock: Clock;
  private readonly resources: Resources;
  private readonly sessions = new Set<Session>();
  private readonly servers = new Set<Server>();
  /** The traffic of connections that have ended. */
  private readonly past = emptyCounters();
  private closesWhenUnused = false;
  private closed = false;

  constructor(
    readonly device: Device,
    options?: TransportOptions,
  ) {
    this.clock = device.clock;
    this.resources = new Resources(device, resolveOptions(options));
  }

  async listen(options: ServerOptions = {}): Promise<Server> {
    this.checkOpen();
    checkKeys(options, SERVER_KEYS);
    const server = new ConnectionServer(this, options, {
      establish: (channel) => this.establish(channel, {}),
      onClose: () => this.forget(this.servers, server),
    });
    await server.start();
    this.servers.add(server);
    return server;
  }

  async connect(address: string, options: ConnectOptions = {}): Promise<Connection> {
    this.checkOpen();
    checkKeys(options, CONNECT_KEYS);
    return this.establish(await this.device.dial(address, options), options);
  }

  allocate(byteLength: number): Memory {
    checkInteger('byteLength', byteLength, 0, Number.MAX_SAFE_INTEGER);
    return this.device.allocate?.(byteLength) ?? new Uint8Array(byteLength);
  }

  register(memory: Memory): Registration {
    this.checkOpen();
    const { byteLength } = checkMemory(memory, this.device);
    let pinned = byteLength > 0 ? this.resources.pinning.cache.keep(memory) : undefined;
    return {
      release() {
        pinned?.release();
        pinned = undefined;
      },
    };
  }

  lend(memory: Memory, { read = false, write = false, atomic = false }: LoanAccess = {}): Loan {
    this.checkOpen();
    if (!read && !write && !atomic) {
      throw new TransportError('invalid-argument', 'lend() needs { read: true }, { write: true } or { atomic: true }');
    }
    const access = { remoteRead: read, remoteWrite: write, remoteAtomic: atomic };
    const region = this.resources.pinning.cache.registerMemory(checkMemory(memory), access);
    return {
      remote: { address: region.address, rkey: region.rkey, byteLength: region.length },
      revoke: () => region.deregister(),
    };
  }

  counters(): EndpointCounters {
    const { rnrNaks, retransmittedBytes } = this.device.counters();
    const { messagesSent, messagesReceived, bytesSent, bytesReceived, creditStalls } = this.past;
    // Programs may ask with every message, and spreading objects would take most of the time.
    const counters = {
      messagesSent,
      messagesReceived,
      bytesSent,
      bytesReceived,
      creditStalls,
      connections: this.sessions.size,
      rnrNaks,
      retransmittedBytes,
      bufferBytes: this.resources.peakBufferBytes,
      registrations: this.resources.pinning.cache.registrations,
    };
    for (const session of this.sessions) addTo(counters, session.counters);
    return counters;
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    for (const server of this.servers) server.close();
    const reason = new TransportError('closed', 'the endpoint was closed');
    for (const session of this.sessions) session.destroy(reason);
    this.resources.close();
  }

  /** For an endpoint that nobody holds: it closes with the last of its servers and connections. */
  closeWhenUnused(): void {
    this.closesWhenUnused = true;
    if (this.servers.size + this.sessions.size === 0) this.close();
  }

  private async establish(
    channel: ControlChannel,
    { signal, timeoutMs = HANDSHAKE_TIMEOUT_MS }: ConnectOptions,
  ): Promise<Connection> {
    let interruption: unknown;
    const interrupt = (reason: unknown): void => {
      interruption = reason;
      channel.close();
    };
    const timer = this.clock.setTimer(timeoutMs, () => {
      interrupt(
        new TransportError('timed-out', `${channel.remoteAddress} did not finish connecting in ${timeoutMs} ms`),
      );
    });
    const handshake = shakeHands(this.resources, channel, (established) =>
      this.adopt(new Session(this.resources, channel, established)),
    );
    if (signal?.aborted) interrupt(signal.reason);
    onAbort(signal, handshake, interrupt);
    try {
      return new SessionConnection(this, channel, await handshake);
    } catch (error) {
      throw interruption ?? error;
    } finally {
      timer.cancel();
    }
  }

  private adopt(session: Session): Session {
    this.sessions.add(session);
    session.closed.then(() => {
      addTo(this.past, session.counters);
      this.forget(this.sessions, session);
    });
    return session;
  }

  private forget<T>(users: Set<T>, user: T): void {
    users.delete(user);
    if (this.closesWhenUnused) this.closeWhenUnused();
  }

  private checkOpen(): void {
    if (this.closed) throw new TransportError('closed', 'the endpoint was closed');
  }
}

function addTo(total: TrafficCounters, part: TrafficCounters): void {
  for (const key of Object.keys(part) as (keyof TrafficCounters)[]) total[key] += part[key];
}
