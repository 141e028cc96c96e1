import { TransportError } from '../errors.js';
import type { LinkCalibration } from '../providers/sim/link-calibration.js';
import type { Bench } from './bench.js';
import type { Effort } from './types.js';

const SMALL_BYTES = 64;
/** Large enough that the cost of a message is lost among its bytes, and small enough to be quick on a slow link. */
const LARGE_BYTES = 256 << 10;

/** Measures a real link for the simulator's `link` option. */
export async function calibrate(bench: Bench, effort: Effort = { seconds: 1 }): Promise<LinkCalibration> {
  const small = await bench.measure({ test: 'latency', op: 'send', layer: 'messaging', bytes: SMALL_BYTES }, effort);
  const large = await bench.measure({ test: 'bandwidth', op: 'write', layer: 'messaging', bytes: LARGE_BYTES }, effort);
  if (small.processorSeconds === undefined || large.processorSeconds === undefined) {
    throw new TransportError('unsupported', 'only a real link can be calibrated; use the tcp transport');
  }
  return {
    format: 'rayfabric-link',
    version: 1,
    bytesPerSecond: large.bytesPerSecond,
    latencyMicroseconds: small.microseconds as number,
    // In each round trip an end sends one message and receives one.
    processorMicrosecondsPerMessage: (small.processorSeconds * 1e6) / (2 * small.iterations),
    processorNanosecondsPerByte: (large.processorSeconds * 1e9) / (large.iterations * LARGE_BYTES),
  };
}
