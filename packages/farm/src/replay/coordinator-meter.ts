import type { Clock } from '@rayfabric/transport';
import type { CoordinatorCost } from './api.js';

/** Charges the coordinator's work to its simulated processor, and keeps the account. */
export class CoordinatorMeter {
  messages = 0;
  tileBytes = 0;
  private readonly cost: CoordinatorCost;
  private readonly host: Clock;
  private readonly outside: Clock;
  private chargedMs = 0;
  private busyUntilMs = 0;

  constructor(cost: CoordinatorCost, host: Clock, outside: Clock) {
    this.cost = cost;
    this.host = host;
    this.outside = outside;
  }

  message(): void {
    this.messages++;
    this.charge(1000 * this.cost.secondsPerMessage);
  }

  tile(bytes: number): void {
    this.tileBytes += bytes;
    this.charge(1000 * this.cost.secondsPerByte * bytes);
  }

  /** What has been charged, less what the processor has not got through yet. */
  get busyMs(): number {
    return this.chargedMs - Math.max(0, this.busyUntilMs - this.outside.now());
  }

  private charge(durationMs: number): void {
    if (durationMs === 0) return;
    this.host.charge(durationMs);
    this.chargedMs += durationMs;
    this.busyUntilMs = Math.max(this.busyUntilMs, this.outside.now()) + durationMs;
  }
}
