import { createSimulatedFabric } from '../fabric.js';
import { RECOVERY_MODES, type RecoveryMode } from '../types.js';
import { measureOn, openFlow } from './flow.js';

/** Deep enough that the sender has new messages to go on with while an old one is being repaired. */
const MESSAGES_POSTED = 64;

export interface GoodputOptions {
  readonly losses?: readonly number[];
  readonly recoveries?: readonly RecoveryMode[];
  /** Whether acknowledgements are lost too, as they are under the `loss` option. The closed forms assume not. */
  readonly lossyFeedback?: boolean;
  readonly mtu?: number;
  /** Default 256. */
  readonly packetsPerMessage?: number;
  /** Default 100. */
  readonly messages?: number;
}

export interface GoodputRow {
  readonly recovery: RecoveryMode;
  readonly loss: number;
  /** Simulated payload rate, as a share of the rate with no loss. */
  readonly goodput: number;
  /** The share of the payload sent that had been sent before. */
  readonly retransmittedShare: number;
  readonly timeouts: number;
}

/** Streams RDMA Writes between two hosts on one EDR switch, under each way of recovering from loss. */
export async function measureGoodput(options: GoodputOptions = {}): Promise<GoodputRow[]> {
  const { losses = [1e-4, 1e-3, 3e-3, 1e-2], recoveries = RECOVERY_MODES, lossyFeedback = false } = options;
  const { mtu = 4096, packetsPerMessage = 256, messages = 100 } = options;
  const stream = (recovery: RecoveryMode, loss: number) =>
    measureOn(createSimulatedFabric({ recovery, mtu }), async (fabric) => {
      const flow = await openFlow(fabric, 0, 1);
      fabric.faults.dropPackets(loss, lossyFeedback ? undefined : 1);
      const bytes = packetsPerMessage * mtu;
      const seconds = await flow.stream({ bytes, count: messages, depth: MESSAGES_POSTED, endless: true });
      return { seconds, ...flow.device.queuePairCounters()[0] };
    });
  const rows: GoodputRow[] = [];
  for (const recovery of recoveries) {
    const lossFree = await stream(recovery, 0);
    for (const loss of losses) {
      const { seconds, retransmittedBytes, bytesSent, timeouts } = await stream(recovery, loss);
      const retransmittedShare = retransmittedBytes / bytesSent;
      rows.push({ recovery, loss, goodput: lossFree.seconds / seconds, retransmittedShare, timeouts });
    }
  }
  return rows;
}
