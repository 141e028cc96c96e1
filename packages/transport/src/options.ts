import type { RoutingName } from './fabric/schemes.js';
import type { LinkCalibration } from './providers/sim/link-calibration.js';
import type { ConnectionScheme, ReadMode, RecoveryMode } from './providers/sim/types.js';

export type TransportName = 'sim' | 'tcp' | 'verbs';

/**
 * How messages are buffered and paced. The two ends may differ: each one's options govern what it receives, and a
 * connection uses the larger `queues` and the smaller `eagerThreshold`.
 */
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
  transport?: TransportName;
  /** How much memory may stay registered for arrays that are used again. Default 128 MiB. */
  registrationCacheBytes?: number;
  /** Large transfers pin a part at a time, so as to stay within this. Default: the device's limit, if it has one. */
  maxPinnedBytes?: number;
  mtu?: number;
  /** `SDR` to `XDR`, `10GbE` to `400GbE` with or without `-RoCE`, or a calibration or the path of its file. */
  link?: string | LinkCalibration;
  /** `fat-tree:M,N`, `switch`, or the path of `ibnetdiscover` output. By default it fits the number of hosts. */
  topology?: string;
  routing?: RoutingName;
  /** The path of OpenSM's dump of forwarding tables, with a topology from a file. */
  tables?: string;
  /** The chance that a packet is lost, end to end. */
  loss?: number;
  recovery?: RecoveryMode;
  read?: ReadMode;
  connections?: ConnectionScheme;
  /** How many times slower the links between switches are than a full fat-tree needs. */
  oversubscription?: number;
  /** Seeds the simulated fabric's random choices. */
  seed?: number;
  /** An RDMA device's name, such as `mlx5_0`. Default: that of the fastest active port, InfiniBand before Ethernet. */
  device?: string;
  port?: number;
  gidIndex?: number;
  /** The partition's key, with or without its membership bit. Default: the port's first, usually 0xffff. */
  partitionKey?: number;
  /** Default 0. */
  serviceLevel?: number;
  /** On RoCE v2, the DSCP times 4. Lossless Ethernet usually wants a particular one. Default 0. */
  trafficClass?: number;
  /** On `tcp` and `verbs`, never sleep while connected: lower latency for the price of a core. */
  busyPoll?: boolean;
}
