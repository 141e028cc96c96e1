import type { Packet } from './packet.js';
import type { Random } from './random.js';

/** What befalls packets between two hosts. Entries come and go in the middle of a run, and may overlap. */
export class Impairments {
  /** With `towards`, only packets for that host are at risk. */
  readonly losses = new Set<{ probability: number; towards?: number }>();
  readonly delays = new Set<{ probability: number; maxNs: number }>();
  /** Each is the hosts on one side of a cut. */
  readonly partitions = new Set<ReadonlySet<number>>();

  constructor(private readonly random: Random) {}

  separates(source: number, destination: number): boolean {
    if (this.partitions.size === 0) return false;
    for (const side of this.partitions) if (side.has(source) !== side.has(destination)) return true;
    return false;
  }

  loses(packet: Packet): boolean {
    if (this.separates(packet.source, packet.destination)) return true;
    if (this.losses.size === 0) return false;
    for (const { probability, towards = packet.destination } of this.losses) {
      if (towards === packet.destination && this.random() < probability) return true;
    }
    return false;
  }

  /** How long to hold the next packet back. */
  delayNs(): number {
    if (this.delays.size === 0) return 0;
    let delayNs = 0;
    for (const { probability, maxNs } of this.delays) if (this.random() < probability) delayNs += this.random() * maxNs;
    return delayNs;
  }
}
