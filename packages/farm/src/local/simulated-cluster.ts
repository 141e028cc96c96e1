import assert from 'node:assert';
import {
  createEndpoint,
  type Endpoint,
  type SimulatedFabric,
  simulate,
  type TransportOptions,
} from '@rayfabric/transport';
import type { WorkerEvent } from '../api.js';
import { Coordinator, type CoordinatorOptions } from '../coordinator/coordinator.js';
import { SimulatedEngine, type SimulatedMachine } from '../engine/simulated-engine.js';
import { serve } from '../worker/worker.js';

export interface SimulatedNode extends SimulatedMachine {
  onEvent?(event: WorkerEvent): void;
}

/** A simulated fabric with the coordinator on host 0, and node n on host n + 1. */
export class SimulatedCluster {
  readonly fabric: SimulatedFabric;
  /** The coordinator's. */
  readonly endpoint: Endpoint;
  private readonly transport: TransportOptions;
  private started: Coordinator | undefined;

  private constructor(fabric: SimulatedFabric, transport: TransportOptions) {
    this.fabric = fabric;
    this.transport = transport;
    this.endpoint = createEndpoint(fabric.openDevice(0), transport);
  }

  static async create(transport: TransportOptions | undefined, nodes: number): Promise<SimulatedCluster> {
    const { fabric } = await simulate({ ...transport, hosts: nodes + 1 });
    return new SimulatedCluster(fabric, transport ?? {});
  }

  get coordinator(): Coordinator {
    assert(this.started, 'the cluster has not been started');
    return this.started;
  }

  /** Resolves when all nodes have joined. Call it within `fabric.run`. */
  async start(nodes: readonly SimulatedNode[], options: Omit<CoordinatorOptions, 'localNodes'>): Promise<Coordinator> {
    const localNodes = nodes.map(({ threads }, id) => ({ instance: `${id}`, name: `host${id + 1}`, threads }));
    const coordinator = new Coordinator(this.endpoint, { ...options, localNodes });
    this.started = coordinator;
    const join = await coordinator.listen();
    return new Promise((resolve, reject) => {
      let missing = nodes.length;
      coordinator.on('join', ({ rejoined }) => !rejoined && --missing === 0 && resolve(coordinator));
      for (const [id, node] of nodes.entries()) {
        const device = this.fabric.openDevice(id + 1);
        const worker = {
          ...localNodes[id],
          engine: new SimulatedEngine(device, node),
          onEvent: node.onEvent ?? (() => {}),
        };
        serve(createEndpoint(device, this.transport), worker, { join }).catch(reject);
      }
    });
  }
}
