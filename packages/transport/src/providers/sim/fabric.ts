import { checkKeys } from '../../check-keys.js';
import type { Clock } from '../../clock.js';
import { TransportError } from '../../errors.js';
import { buildSubnet } from '../../fabric/build-subnet.js';
import type { PortCounters } from '../../fabric/network/network.js';
import type { Subnet } from '../../fabric/subnet.js';
import type { AdapterModel } from './adapter/model.js';
import { FabricDevice } from './device.js';
import { FabricState } from './fabric-state.js';
import { FaultInjector } from './faults.js';
import { Processor } from './processor.js';
import { resolveSettings, type Settings } from './settings.js';
import type { Faults, RunOptions, SimulatedDevice, SimulatedFabric, SimulatedFabricOptions } from './types.js';

const OPTIONS: (keyof SimulatedFabricOptions)[] = [
  'hosts',
  'topology',
  'routing',
  'tables',
  'oversubscription',
  'link',
  'mtu',
  'loss',
  'recovery',
  'read',
  'connections',
  'trains',
  'payloads',
  'seed',
];

/** Builds a fabric of simulated hosts. Options that cannot be used throw an error with `badInput` set. */
export function createSimulatedFabric(options: SimulatedFabricOptions = {}): SimulatedFabric {
  checkKeys(options, OPTIONS);
  return createFabricWith({}, options);
}

/** `changes` are for experiments with adapters that differ from the link's usual ones. Other keys are ignored. */
export function createFabricWith(changes: Partial<AdapterModel>, options: SimulatedFabricOptions): SimulatedFabric {
  const subnet = buildSubnet(options);
  const settings = resolveSettings(options, subnet);
  return new Fabric(subnet, { ...settings, adapter: { ...settings.adapter, ...changes } });
}

class Fabric implements SimulatedFabric {
  readonly clock: Clock;
  readonly faults: Faults;
  private readonly fabric: FabricState;
  private closed = false;

  constructor(
    readonly subnet: Subnet,
    settings: Settings,
  ) {
    this.fabric = new FabricState(subnet, settings);
    this.clock = new Processor(this.fabric.clock);
    this.faults = new FaultInjector(this.fabric);
  }

  openDevice(host: number): SimulatedDevice {
    if (this.closed) throw new TransportError('invalid-state', 'the simulated fabric has been closed');
    return new FabricDevice(this.fabric, host);
  }

  run<T>(program: Promise<T> | (() => Promise<T>), options?: RunOptions): Promise<T> {
    return this.fabric.clock.run(program, options);
  }

  portCounters(): PortCounters[] {
    return this.fabric.network.counters();
  }

  close(): void {
    this.closed = true;
    for (const device of [...this.fabric.devices.values()]) device.crash();
    this.fabric.clock.stop();
  }
}
