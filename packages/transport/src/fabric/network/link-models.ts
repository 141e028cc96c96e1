/** The cables and switches of one generation of fabric. */
export interface LinkModel {
  /** The data rate of a link, after line coding and before headers. */
  readonly bytesPerSecond: number;
  /** The share of that rate that a host's bus and memory sustain, in each direction. */
  readonly hostCeiling: number;
  /** From a packet's first byte entering a switch to its leaving, when nothing is in the way. */
  readonly switchNs: number;
  readonly cableNs: number;
  /** A switch's input buffer, for each virtual lane of each port. */
  readonly bufferBytes: number;
  /** What each packet takes of the wire besides its payload and the extended transport headers. */
  readonly headerBytes: number;
}

export const VIRTUAL_LANES = 8;
export const MTUS = [256, 512, 1024, 2048, 4096];

/** Local route header 8, base transport header 12, checksums 4 and 2, start and end delimiters 2. */
const INFINIBAND_HEADER_BYTES = 28;
/** RoCE v2: preamble and gap 20, Ethernet header and checksum 18, IPv4 20, UDP 8, base transport header 12, ICRC 4. */
const ROCE_HEADER_BYTES = 82;
export const ETHERNET_SWITCH_NS = 500;
export const DEFAULT_LINK = 'EDR';

export const BYTES_PER_GIGABIT = 1e9 / 8;

/** Two metres of cable, and a buffer of 1,024 credits. */
export function linkModel(gigabitsPerSecond: number, switchNs: number, hostCeiling: number): LinkModel {
  const bytesPerSecond = gigabitsPerSecond * BYTES_PER_GIGABIT;
  return {
    bytesPerSecond,
    hostCeiling,
    switchNs,
    cableNs: 10,
    bufferBytes: 64 * 1024,
    headerBytes: INFINIBAND_HEADER_BYTES,
  };
}

// The ceilings are set from the peaks published for EDR (96.8 Gb/s) and HDR (192 Gb/s); the others borrow the nearer.
const EDR_CEILING = 0.975;
const HDR_CEILING = 0.967;

/** Four-lane links. */
export const INFINIBAND_LINKS = {
  SDR: linkModel(8, 200, EDR_CEILING),
  DDR: linkModel(16, 140, EDR_CEILING),
  QDR: linkModel(32, 100, EDR_CEILING),
  FDR10: linkModel(40, 200, EDR_CEILING),
  FDR: linkModel(54.55, 200, EDR_CEILING),
  EDR: linkModel(100, 90, EDR_CEILING),
  HDR: linkModel(200, 130, HDR_CEILING),
  NDR: linkModel(400, 130, HDR_CEILING),
  XDR: linkModel(800, 130, HDR_CEILING),
} as const satisfies Record<string, LinkModel>;

/** Lossless Ethernet. Priority flow control is modelled by InfiniBand's credits, and the adapters are the same. */
export function roceLink(gigabitsPerSecond: number): LinkModel {
  const hostCeiling = gigabitsPerSecond <= 100 ? EDR_CEILING : HDR_CEILING;
  return { ...linkModel(gigabitsPerSecond, ETHERNET_SWITCH_NS, hostCeiling), headerBytes: ROCE_HEADER_BYTES };
}

/** The name of the four-lane link whose rate is nearest. Two lanes of NDR are as fast as HDR, for one. */
export function nearestInfiniBandLink(gigabitsPerSecond: number): string {
  const gap = ([, link]: [string, LinkModel]): number =>
    Math.abs(Math.log(link.bytesPerSecond / (gigabitsPerSecond * BYTES_PER_GIGABIT)));
  return Object.entries(INFINIBAND_LINKS).sort((a, b) => gap(a) - gap(b))[0][0];
}
