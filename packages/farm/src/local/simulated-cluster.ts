import assert from 'node:assert';
import {
  type SimulatedEndpoint,
  type SimulatedFabric,
  type Simulation,
  simulate,
  type TransportOptions,
} from '@rayfabric/transport';
import type { WorkerEvent } from '../api.js';
import { Coordinator, type CoordinatorOptions } from '../coordinator/coordinator.js';
import type { BlobMemory } from '../engine/engine.js';
import { SimulatedEngine, type SimulatedProcessor } from '../engine/simulated-engine.js';
import { serve } from '../worker/worker.js';
import { placeOnMachines } from './placement.js';

export interface SimulatedNode extends SimulatedProcessor {
  blobs: BlobMemory;
  onEvent?(event: WorkerEvent): void;
  onMessage?(): void;
}

/** A simulated fabric with the coordinator and each node on a machine of its own. */
export class SimulatedCluster {
  readonly fabric: SimulatedFabric;
  /** The coordinator's, and then the nodes'. */
  readonly endpoints: readonly SimulatedEndpoint[];
  private started: Coordinator | undefined;

  private constructor({ fabric, endpoint }: Simulation, hosts: readonly number[]) {
    this.fabric = fabric;
    this.endpoints = hosts.map((host) => endpoint(host));
  }

  static async create(
    transport: (TransportOptions & { payloads?: 'bytes' | 'sizes' }) | undefined,
    nodes: number,
    machines?: readonly string[],
  ): Promise<SimulatedCluster> {
    const simulation = await simulate({ ...transport, hosts: nodes + 1 });
    return new SimulatedCluster(simulation, placeOnMachines(simulation.fabric.subnet.topology, nodes, machines));
  }

  get coordinator(): Coordinator {
    assert(this.started, 'the cluster has not been started');
    return this.started;
  }

  /** Resolves when all nodes have joined. Call it within `fabric.run`. */
  async start(nodes: readonly SimulatedNode[], options: Omit<CoordinatorOptions, 'localNodes'>): Promise<Coordinator> {
    const workers = nodes.map((node, id) => ({
      instance: `${id}`,
      name: `host${this.endpoints[id + 1].device.host}`,
      engines: [new SimulatedEngine(this.endpoints[id + 1].device, node)],
      blobs: node.blobs,
      paging: node.paging,
      onEvent: node.onEvent ?? (() => {}),
      onMessage: node.onMessage,
    }));
    const localNodes = workers.map((worker) => ({ ...worker, engines: worker.engines.map(({ info }) => info) }));
    const coordinator = new Coordinator(this.endpoints[0], { ...options, localNodes });
    this.started = coordinator;
    const join = await coordinator.listen();
    return new Promise((resolve, reject) => {
      let missing = nodes.length;
      coordinator.on('join', ({ rejoined }) => !rejoined && --missing === 0 && resolve(coordinator));
      for (const [id, worker] of workers.entries()) serve(this.endpoints[id + 1], worker, { join }).catch(reject);
    });
  }

  close(): void {
    for (const endpoint of this.endpoints) endpoint.close();
    this.fabric.close();
  }
}
