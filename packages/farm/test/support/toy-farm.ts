// The real coordinator and workers on a simulated fabric. Each worker has memory of its own, and renders only from it.
import { decodeTile, encodeTile, Frame } from '@rayfabric/film';
import { channelCount } from '@rayfabric/tracer';
import { simulate } from '@rayfabric/transport';
import { Coordinator } from '../../dist/coordinator/coordinator.js';
import { SimulatedEngine } from '../../dist/engine/simulated-engine.js';
import { serve } from '../../dist/worker/worker.js';
import { renderToy, ToyTracer, toyShare } from './toy-tracer.ts';

export const ADDRESS = 'host0:7000';

export class ToyFarm {
  tracer = new ToyTracer();
  events = [];
  workersStarted = 0;
  framesStarted = 0;

  /** Runs `program` with a farm of `hosts` hosts, the coordinator's among them, on the simulated clock. */
  static async run({ hosts, transport, ...options }, program) {
    const simulation = await simulate({ hosts, heartbeatTimeoutMs: 100, ...transport });
    const farm = new ToyFarm(simulation);
    try {
      return await simulation.fabric.run(
        async () => {
          await farm.startCoordinator(options);
          return program(farm);
        },
        { timeLimitMs: 200_000 },
      );
    } finally {
      for (let host = 0; host < hosts; host++) farm.faults.crash(host);
      simulation.fabric.close();
    }
  }

  constructor(simulation) {
    this.simulation = simulation;
    this.clock = simulation.fabric.clock;
    this.faults = simulation.fabric.faults;
  }

  async startCoordinator(options) {
    this.endpoint = this.simulation.endpoint(0);
    this.coordinator = new Coordinator(this.endpoint, { blobs: this.tracer.blobs, localNodes: [], ...options });
    for (const name of ['join', 'leave', 'waiting', 'warning']) {
      this.coordinator.on(name, (event) => this.events.push({ name, event }));
    }
    await this.coordinator.listen({ address: ADDRESS, token: 'secret' });
  }

  /** `fails(assignment)` may return an error in place of the tile. */
  startWorker(host, { threads = 1, speed = 1, gpus = [], fails, tracer = new ToyTracer(), ...options } = {}) {
    const endpoint = this.simulation.endpoint(host);
    const tile = (assignment, manifest) => {
      const error = fails?.(assignment);
      if (error) return Promise.reject(error);
      const { settings, sampleStart, sampleEnd, format } = assignment;
      const earlierSums = assignment.earlierSums && decodeTile(assignment.earlierSums, sampleStart, 'f32');
      const { sums, work } = renderToy(manifest, settings, { ...assignment, earlierSums });
      return { bytes: encodeTile(sums, sampleEnd, format), work };
    };
    const engines = [{ threads, speed }, ...gpus].map(({ declares, refusal, ...processor }) => {
      const simulated = new SimulatedEngine(endpoint.device, { ...processor, tile, share: toyShare });
      const open = (manifest) => {
        if (refusal) throw new Error(refusal);
        return { ...simulated.open(manifest), release: tracer.open(manifest).release };
      };
      return { info: { ...simulated.info, ...declares }, open };
    });
    const events = [];
    const instance = `worker ${this.workersStarted++}`;
    const machine = {
      engines,
      blobs: tracer.blobs,
      instance,
      name: instance,
      onEvent: (event) => events.push(event),
    };
    const served = serve(endpoint, machine, { join: ADDRESS, token: 'secret', ...options });
    return { served, events, tracer };
  }

  /** Carries on with `frame`, if one is given. */
  async render({ manifest, settings, frame, onTile, signal, ...rest }) {
    const { region = { x: 0, y: 0, width: settings.width, height: settings.height } } = rest;
    const channels = channelCount(settings);
    const target = frame ?? new Frame({ ...region, channels });
    const merge = (task, bytes, nodeId) => {
      target.put(task.rect, decodeTile(bytes, task.sampleEnd, 'f32'), task.sampleEnd);
      onTile?.(task, nodeId);
    };
    const order = { ...rest, frameId: this.framesStarted++, manifest, settings, region, channels, done: frame, merge };
    order.read = (rect) => target.read(rect);
    await this.coordinator.render(order, signal);
    return target;
  }

  sleep(delayMs) {
    return new Promise((resolve) => this.clock.setTimer(delayMs, resolve));
  }

  heard(name) {
    return this.events.filter((entry) => entry.name === name).map(({ event }) => event);
  }
}
