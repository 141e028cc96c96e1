import { TransportError } from './errors.js';
import type { Endpoint } from './messaging/api.js';
import { createEndpoint } from './messaging/endpoint.js';
import { resolveOptions } from './option-specs.js';
import type { MessagingOptions, TransportOptions } from './options.js';
import type { SimulatedDevice, SimulatedFabric, SimulatedFabricOptions } from './providers/sim/types.js';

export interface SimulatedEndpoint extends Endpoint {
  readonly device: SimulatedDevice;
}

export interface Simulation {
  /** Its clock, faults and counters; `fabric.run(program)` and `fabric.close()`. */
  readonly fabric: SimulatedFabric;
  /** Starts a process on a host, counted from 0. `options` override the simulation's, for this endpoint. */
  endpoint(host: number, options?: MessagingOptions): SimulatedEndpoint;
}

type SimulationOptions = TransportOptions & Pick<SimulatedFabricOptions, 'payloads'> & { hosts: number };

/** A simulated fabric of `hosts` hosts, on which any messaging program runs unchanged, in simulated time. */
export async function simulate({ hosts, payloads, ...options }: SimulationOptions): Promise<Simulation> {
  const resolved = resolveOptions(options);
  if (resolved.transport !== 'sim') {
    throw new TransportError('invalid-option', `${resolved.transport} is not simulated; call openEndpoint() for it`);
  }
  const { createFabricWith } = await import('./providers/sim/fabric.js');
  const fabric = createFabricWith({}, { ...resolved, hosts, payloads });
  return {
    fabric,
    endpoint: (host, overrides) =>
      createEndpoint(fabric.openDevice(host), { ...options, ...overrides }) as SimulatedEndpoint,
  };
}
