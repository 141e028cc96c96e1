import type { Clock } from '../../clock.js';
import type { PortCounters } from '../../fabric/network/network.js';
import type { Subnet, SubnetOptions } from '../../fabric/subnet.js';
import type { Device } from '../../verbs/index.js';
import type { LinkCalibration } from './link-calibration.js';

export const RECOVERY_MODES = ['selective', 'go-back-n', 'whole-message'] as const;
export const READ_MODES = ['ra', 'r2w', 'hybrid'] as const;
export const CONNECTION_SCHEMES = ['rc', 'srq', 'xrc', 'grouped'] as const;

export type RecoveryMode = (typeof RECOVERY_MODES)[number];
export type ReadMode = (typeof READ_MODES)[number];
export type ConnectionScheme = (typeof CONNECTION_SCHEMES)[number];

/** Plain JSON, spelled as the command's flags are. */
export interface SimulatedFabricOptions extends SubnetOptions {
  /** Decides every random choice: the same seed and program give the same run. Default 1. */
  readonly seed?: number;
  /**
   * `SDR` to `XDR`, `10GbE` to `400GbE`, or one of those Ethernets with `-RoCE`, in any letter case; or a calibration or
   * its path. Default: a topology file's own speed, or `EDR`.
   */
  readonly link?: string | LinkCalibration;
  /** 256, 512, 1024, 2048 or 4096, the default. */
  readonly mtu?: number;
  /** The chance that a packet is lost somewhere between its two hosts. Default 0. */
  readonly loss?: number;
  /** What is sent again after a loss. Default `selective`. */
  readonly recovery?: RecoveryMode;
  /** How RDMA Read is carried out: request and answer, read to write, or both. Default `hybrid`. */
  readonly read?: ReadMode;
  /** Which connections carry the queue pairs' traffic. Default `srq`. */
  readonly connections?: ConnectionScheme;
  /**
   * Moves up to 28 KiB of a message's packets as one, which takes the same time on each link and is several times
   * quicker to simulate. Ignored with `loss`, adaptive routing or `ra`. Default: true above 256 hosts.
   */
  readonly trains?: boolean;
  /** With `sizes`, memory from `allocate` has no contents, and takes the same time to move. Default `bytes`. */
  readonly payloads?: 'bytes' | 'sizes';
}

export interface RunOptions {
  /** Gives up, with `timed-out`, after this much simulated time. */
  readonly timeLimitMs?: number;
}

/** Hosts, switches and the clock that they share. Time passes by itself whenever every program is waiting for it. */
export interface SimulatedFabric {
  /** The view from outside any host: faults do not stop it, and `charge` does nothing. */
  readonly clock: Clock;
  readonly subnet: Subnet;
  readonly faults: Faults;
  /** Starts a process on a host, counted from 0. Its listeners have addresses such as `host3:40000`. */
  openDevice(host: number): SimulatedDevice;
  /**
   * Gives the program's result, and keeps background timers going until then. Rejects with `deadlock` if the program
   * waits for something that nothing in the simulation can bring about. Wrap real work in `clock.hold`.
   */
  run<T>(program: Promise<T> | (() => Promise<T>), options?: RunOptions): Promise<T>;
  /** One entry for each of `subnet.topology.links`: what has left by that port. */
  portCounters(): PortCounters[];
  /** Ends the simulation: every device is closed, no callback comes again, and a `run` in progress rejects. */
  close(): void;
}

/** One process's view of its host's adapter. Its clock's `charge` occupies the thread that posts and polls. */
export interface SimulatedDevice extends Device {
  readonly host: number;
  /** All the processor time charged to its host so far, that of posting work and of TCP included. */
  readonly chargedMs: number;
  /**
   * Stands for work on another thread, such as a tile. It takes `durationMs`, and longer by its share of whatever is
   * charged to the host meanwhile, TCP's processor time included, which is spread over `cores` (default 1).
   */
  compute(durationMs: number, cores?: number): Promise<void>;
  /** One entry for each queue pair that is connected. */
  queuePairCounters(): QueuePairCounters[];
  /** What the connection scheme holds for this process now. */
  connectionMemory(): ConnectionMemory;
}

/** Ends a fault. Harmless when repeated. */
export type Heal = () => void;

/** Faults start at once and may overlap. To start one later, set a timer on the fabric's clock. */
export interface Faults {
  /** Cuts these hosts off from all others. Packets across the cut vanish. */
  partition(hosts: readonly number[]): Heal;
  /** Cuts the cable of one of `subnet.topology.links`, both ways. Only adaptive routing steers round it. */
  failLink(link: number): Heal;
  /** Stops a host's processes, as SIGSTOP does. An InfiniBand adapter goes on answering. */
  freeze(host: number): Heal;
  /** Cuts a host's power: its devices never call back again and no peer is told. Once healed, it can open new ones. */
  crash(host: number): Heal;
  /** Loses packets with this chance, on top of the `loss` option: all packets, or those on their way to one host. */
  dropPackets(probability: number, towards?: number): Heal;
  /** Holds packets back, each with this chance and by up to this long, so that later ones overtake them. */
  reorderPackets(probability: number, maxDelayMs: number): Heal;
  healAll(): void;
}

export interface QueuePairCounters {
  readonly queuePairNumber: number;
  readonly remoteHost: number;
  readonly packetsSent: number;
  /** Payload, retransmissions included. */
  readonly bytesSent: number;
  readonly retransmittedBytes: number;
  readonly rnrNaks: number;
  readonly timeouts: number;
  /** Packets that arrived again, and were not written again. */
  readonly duplicatePackets: number;
  /** The most Read requests that this end has kept track of at once, in each role. */
  readonly peakReadsAsRequester: number;
  readonly peakReadsAsResponder: number;
}

export interface ConnectionMemory {
  /** Queue pairs that the adapter really has, which under `xrc` and `grouped` several peers share. */
  readonly connections: number;
  readonly connectionBytes: number;
  /** All the memory that it has registered. */
  readonly bufferBytes: number;
}
