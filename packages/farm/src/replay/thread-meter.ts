import type { Clock, SimulatedDevice } from '@rayfabric/transport';
import type { ThreadCost } from './api.js';

/** Charges the work of a host's main thread to its simulated processor, and keeps the account. */
export class ThreadMeter {
  messages = 0;
  tileBytes = 0;

  constructor(
    private readonly cost: ThreadCost | undefined,
    private readonly host: SimulatedDevice,
    private readonly outside: Clock,
  ) {}

  message(): void {
    this.messages++;
    this.charge(this.cost?.secondsPerMessage);
  }

  tile(bytes: number): void {
    this.tileBytes += bytes;
    this.charge((this.cost?.secondsPerTile ?? 0) + (this.cost?.secondsPerByte ?? 0) * bytes);
  }

  /** What the farm and the transport have charged, less what the processor has not got through yet. */
  get busyMs(): number {
    return this.host.chargedMs - (this.host.clock.now() - this.outside.now());
  }

  private charge(seconds = 0): void {
    this.host.clock.charge(1000 * seconds);
  }
}
