/**
 * A TCP link as measured between two machines: what `rayfabric bench` writes and `--link FILE` reads, as JSON.
 * Every figure is for one direction.
 */
export interface LinkCalibration {
  format: 'rayfabric-link';
  version: 1;
  /** Payload rate of a stream of large messages. */
  bytesPerSecond: number;
  /** Half the round trip of a small message, the processor time at both ends included. */
  latencyMicroseconds: number;
  /** Processor time that one end spends to send, or to receive, one small message on its own. */
  processorMicrosecondsPerMessage: number;
  /** Processor time that one end spends on each further byte. */
  processorNanosecondsPerByte: number;
}
