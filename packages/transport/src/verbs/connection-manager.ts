import type { TransportError } from '../errors.js';

export interface SecurityOptions {
  /** A secret that both ends must hold. It never crosses the wire. Required to listen off loopback. */
  token?: string;
  /** Encrypt TCP with TLS, keyed by the token. By default a connection is encrypted unless it is on loopback. */
  tls?: boolean;
  /** The caller's protocol and version, such as `my-app/3`. Ends that differ refuse each other with `wrong-version`. */
  protocol?: string;
}

export interface ListenOptions extends SecurityOptions {
  /** `HOST:PORT` or `[IPV6]:PORT`; port 0 picks a free one. Default: a free port on loopback, or on a simulated host. */
  address?: string;
  /** Gets each peer that has passed the handshake. */
  onChannel: (channel: ControlChannel) => void;
  /** Told of each connection that failed the handshake. */
  onRefusal?: (error: TransportError, remoteAddress: string) => void;
}

export interface DialOptions extends SecurityOptions {
  signal?: AbortSignal;
  /** For connecting and the handshake together. Default 10 s. */
  timeoutMs?: number;
}

export interface Listener {
  /** As bound, with the real port: what `dial` takes. */
  readonly address: string;
  /** Stops accepting. Channels already accepted stay open. */
  close(): void;
}

/** A reliable, ordered line to one peer for a few small messages, such as queue-pair addresses and keys. */
export interface ControlChannel {
  readonly localAddress: string;
  readonly remoteAddress: string;
  readonly encrypted: boolean;
  /** Sends a JSON value of up to 64 KiB. Does nothing once the channel has closed. */
  send(message: unknown): void;
  /** The next message, which the caller must validate. Rejects once the channel has closed and none is left. */
  receive(): Promise<unknown>;
  /** Resolves, never rejects, with why the channel ended: `closed` if either end chose to. */
  readonly closed: Promise<TransportError>;
  /** Messages already sent still arrive. */
  close(): void;
}

/** Finds peers, in the manner of rdma_cm. Listeners and open channels keep the process alive. */
export interface ConnectionManager {
  /** Rejects with `address-unavailable` if the address is taken or is not this host's. */
  listen(options: ListenOptions): Promise<Listener>;
  /** Rejects with `unreachable`, `timed-out`, `wrong-token`, `wrong-version` or the signal's reason. */
  dial(address: string, options?: DialOptions): Promise<ControlChannel>;
}
