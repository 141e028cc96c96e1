import type { QueuePairCounters } from '../types.js';

export class WireCounters implements QueuePairCounters {
  packetsSent = 0;
  bytesSent = 0;
  retransmittedBytes = 0;
  rnrNaks = 0;
  timeouts = 0;
  duplicatePackets = 0;
  peakReadsAsRequester = 0;
  peakReadsAsResponder = 0;

  constructor(
    readonly queuePairNumber: number,
    readonly remoteHost: number,
  ) {}
}
