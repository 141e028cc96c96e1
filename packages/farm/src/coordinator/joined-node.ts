import type { EventEmitter } from 'node:events';
import { type Memory, sliceMemory } from '@rayfabric/transport';
import type { FarmEvents } from '../api.js';
import type { Displays } from '../display/displays.js';
import { FarmError } from '../errors.js';
import type { PageServer } from '../paging/page-server.js';
import type { MessageOf } from '../protocol.js';
import type { Scheduler } from '../scheduler/scheduler.js';
import { samplesIn } from '../scheduler/tile-queue.js';
import { type Dispatcher, describeTile } from './dispatcher.js';
import type { ActiveFrames } from './frames.js';
import { describeNode, type EngineRecord, type NodeRecord, type NodeRegistry } from './node-registry.js';
import { isBeingRendered, type Scenes } from './scenes.js';
import type { WorkerLink, WorkerListener } from './worker-link.js';
import type { WorkerWatchdog } from './worker-watchdog.js';

export type NodeEvents = Omit<FarmEvents, 'frame' | 'tile'>;

export interface CoordinatorParts {
  readonly registry: NodeRegistry;
  readonly scenes: Scenes;
  readonly pages: PageServer;
  readonly frames: ActiveFrames;
  readonly displays: Displays;
  readonly scheduler: Scheduler;
  readonly dispatcher: Dispatcher;
  readonly watchdog: WorkerWatchdog;
  readonly events: EventEmitter<NodeEvents>;
}

/** What a node's messages mean for the job, from its hello until its connection ends. */
export class JoinedNode implements WorkerListener {
  private readonly node: NodeRecord;
  private readonly id: number;
  private readonly parts: CoordinatorParts;

  constructor(node: NodeRecord, link: WorkerLink, parts: CoordinatorParts) {
    const { registry, scheduler, scenes, watchdog, events } = parts;
    this.node = node;
    this.id = node.info.id;
    this.parts = parts;
    node.link?.drop('it has joined again');
    registry.connect(node, link);
    scheduler.addNode(
      this.id,
      node.engines.map((engine) => engine.info),
    );
    link.send({ type: 'welcome', node: this.id });
    parts.pages.introduceHomes(link);
    for (const scene of scenes.byId.values()) scenes.offer(scene, link);
    watchdog.check();
    events.emit('join', { node: node.info, rejoined: node.joins > 1 });
  }

  sceneReady(message: MessageOf<'scene-ready'>): void {
    const { scenes, scheduler, dispatcher, watchdog } = this.parts;
    const [scene, engine] = [scenes.byId.get(message.scene), this.engine(message.engine)];
    scene?.readyEngines.add(engine);
    if (scene && message.isPaged) scene.isPagedByNodes = true;
    for (const frameId of scene?.frames ?? []) scheduler.markReady(engine, frameId);
    dispatcher.dispatch();
    this.parts.displays.advance();
    watchdog.check();
  }

  /** It may come after `sceneReady`, from a GPU that has been lost. */
  sceneFailed(message: MessageOf<'scene-failed'>): void {
    const { scenes, scheduler, dispatcher, watchdog, events } = this.parts;
    const [scene, engine] = [scenes.byId.get(message.scene), this.engine(message.engine)];
    if (!scene || scene.failures.has(engine)) return;
    const problem = engine.info.kind === 'gpu' ? `leaves out its GPU, ${engine.info.name}` : 'cannot load the scene';
    const failure = `${describeNode(this.node.info)} ${problem}: ${message.reason}`;
    scene.failures.set(engine, failure);
    scene.readyEngines.delete(engine);
    for (const frameId of scene.frames) scheduler.markUnable(engine, frameId);
    dispatcher.dispatch();
    watchdog.check();
    if (isBeingRendered(scene) || scene.holders > 0) events.emit('warning', failure);
  }

  tileBytes(leaseId: number): number | undefined {
    const task = this.parts.scheduler.taskOf(this.id, leaseId);
    return task && this.parts.frames.resultBytes(task);
  }

  tileLanded({ lease, work, seconds }: MessageOf<'tile'>, slot: Memory): void {
    const { scheduler, frames, dispatcher, watchdog } = this.parts;
    const { task, engine } = scheduler.finish(this.id, lease, work, seconds);
    if (!frames.of(task).order.isTraining) {
      this.node.tiles++;
      this.node.engines[engine.index].samples += samplesIn(task);
    }
    this.node.busySeconds += seconds;
    watchdog.madeProgress();
    frames.of(task).order.merge(task, sliceMemory(slot, 0, frames.resultBytes(task)), this.id);
    dispatcher.dispatch();
  }

  tileFailed(leaseId: number, reason: string): void {
    const { scheduler, frames, dispatcher, events } = this.parts;
    const task = scheduler.fail(this.id, leaseId, reason);
    dispatcher.dispatch();
    if (!frames.has(task.frameId)) return;
    events.emit(
      'warning',
      `${describeTile(task)} failed on ${describeNode(this.node.info)}, and is retried: ${reason}`,
    );
  }

  answered(answer: MessageOf<'drawn' | 'not-drawn'>): void {
    if (answer.type === 'drawn') this.parts.watchdog.madeProgress();
    this.parts.displays.answered(this.id, answer);
  }

  becameHome(address: string): void {
    this.parts.pages.addHome(this.id, address);
  }

  lost(reason: string): void {
    const { registry, scenes, scheduler, dispatcher, watchdog, events } = this.parts;
    registry.disconnect(this.node);
    this.parts.pages.removeHome(this.id);
    for (const engine of this.node.engines) scenes.forgetEngine(engine);
    const leases = scheduler.removeNode(this.id);
    dispatcher.dispatch();
    this.parts.displays.nodeLost(this.id);
    events.emit('leave', { node: this.node.info, reason, leases });
    watchdog.lostConnection(reason);
  }

  private engine(index: number): EngineRecord {
    const engine = this.node.engines.at(index);
    if (!engine) throw new FarmError('protocol', 'it named an engine that it does not have');
    return engine;
  }
}
