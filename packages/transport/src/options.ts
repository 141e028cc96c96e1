/** How messages are buffered and paced. Each end applies its own; a connection uses the smaller `queues` and `eagerThreshold`. */
export interface MessagingOptions {
  /** Queue pairs per peer, used in turn. */
  queues?: number;
  /** One pool of receive buffers for all peers, or a full window of them for each. */
  buffers?: 'shared' | 'per-peer';
  /** With `none`, sends do not wait for a receive to be posted, and may meet receiver-not-ready NAKs. */
  flowControl?: 'credits' | 'none';
  /** The most receive buffers that one peer's messages may occupy. */
  creditWindow?: number;
  /** The hard limit on the shared pool, which grows only as far as it is needed. */
  poolBytes?: number;
  /** Bodies up to this many bytes are copied and batched; larger ones go by rendezvous and RDMA Write. */
  eagerThreshold?: number;
  /** Retries after a receiver-not-ready NAK before the connection fails: 0 to 6, or 7 for no limit. */
  rnrRetries?: number;
  /** A peer that is silent for this long is taken for dead. 0 waits for ever. */
  heartbeatTimeoutMs?: number;
  /** The largest body that `bytes()`, `text()` and `json()` allocate memory for. */
  maxAllocationBytes?: number;
}

/** Everything that configures the transport: plain JSON, spelled as the command's flags are, in camel case. */
export interface TransportOptions extends MessagingOptions {
  transport?: 'sim' | 'tcp' | 'verbs';
  mtu?: number;
  /** `SDR` to `XDR`, `10GbE`, `25GbE`, `100GbE`, or the path of a calibration file. */
  link?: string;
  /** `fat-tree:M,N`, `switch`, or the path of `ibnetdiscover` output. By default it fits the number of hosts. */
  topology?: string;
  routing?: 'mlid' | 'dmodk' | 'adaptive';
  /** The chance that a packet is lost, end to end. */
  loss?: number;
  recovery?: 'selective' | 'go-back-n' | 'whole-message';
  read?: 'ra' | 'r2w' | 'hybrid';
  connections?: 'rc' | 'srq' | 'xrc' | 'grouped';
  /** How many times slower the links between switches are than a full fat-tree needs. */
  oversubscription?: number;
  /** Seeds the simulated fabric's random choices. */
  seed?: number;
  /** An RDMA device's name, such as `mlx5_0`. Default: the first with an active port. */
  device?: string;
  port?: number;
  gidIndex?: number;
  /** Spin on the completion queue: lower latency for the price of a core. */
  busyPoll?: boolean;
}
