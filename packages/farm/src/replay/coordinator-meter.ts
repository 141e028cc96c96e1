import type { Clock, SimulatedDevice } from '@rayfabric/transport';
import type { CoordinatorCost } from './api.js';

/** Charges the coordinator's work to its simulated processor, and keeps the account. */
export class CoordinatorMeter {
  messages = 0;
  tileBytes = 0;
  private readonly cost: CoordinatorCost;
  private readonly host: SimulatedDevice;
  private readonly outside: Clock;

  constructor(cost: CoordinatorCost, host: SimulatedDevice, outside: Clock) {
    this.cost = cost;
    this.host = host;
    this.outside = outside;
  }

  message(): void {
    this.messages++;
    this.host.clock.charge(1000 * this.cost.secondsPerMessage);
  }

  tile(bytes: number): void {
    this.tileBytes += bytes;
    this.host.clock.charge(1000 * this.cost.secondsPerByte * bytes);
  }

  /** What the farm and the transport have charged, less what the processor has not got through yet. */
  get busyMs(): number {
    return this.host.chargedMs - (this.host.clock.now() - this.outside.now());
  }
}
