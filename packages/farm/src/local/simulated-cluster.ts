import {
  type Endpoint,
  type SimulatedDevice,
  type SimulatedFabric,
  simulate,
  type TransportOptions,
} from '@rayfabric/transport';
import { Coordinator, type CoordinatorOptions } from '../coordinator/coordinator.js';
import { SimulatedEngine, type SimulatedMachine } from '../engine/simulated-engine.js';
import { serve } from '../worker/worker.js';

export interface SimulatedCluster {
  readonly fabric: SimulatedFabric;
  /** Host 0's. */
  readonly endpoint: Endpoint;
  readonly coordinator: Coordinator;
  close(): void;
}

/** A coordinator on host 0 and a worker on each host after it. Resolves when all have joined. */
export async function startSimulatedCluster(
  transport: TransportOptions | undefined,
  machines: readonly SimulatedMachine[],
  options: Omit<CoordinatorOptions, 'localNodes'>,
): Promise<SimulatedCluster> {
  const simulation = await simulate({ ...transport, hosts: machines.length + 1 });
  const { fabric } = simulation;
  const localNodes = machines.map(({ threads }, id) => ({ instance: `${id}`, name: `host${id + 1}`, threads }));
  const endpoint = simulation.endpoint(0);
  const coordinator = new Coordinator(endpoint, { ...options, localNodes });

  const allJoined = async (): Promise<void> => {
    const join = await coordinator.listen();
    await new Promise<void>((resolve, reject) => {
      let missing = machines.length;
      coordinator.on('join', ({ rejoined }) => !rejoined && --missing === 0 && resolve());
      for (const [id, machine] of machines.entries()) {
        const host = simulation.endpoint(id + 1);
        const engine = new SimulatedEngine(host.device as SimulatedDevice, machine);
        serve(host, { ...localNodes[id], engine, onEvent() {} }, { join }).catch(reject);
      }
    });
  };
  await fabric.run(allJoined).catch((error) => {
    fabric.close();
    throw error;
  });
  return { fabric, endpoint, coordinator, close: () => fabric.close() };
}
