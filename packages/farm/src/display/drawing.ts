import type { Timer } from '@rayfabric/transport';
import type { DisplayRequest } from '../api.js';
import { describeNode, type EngineRecord } from '../coordinator/node-registry.js';
import type { Scene } from '../coordinator/scenes.js';
import { FarmError } from '../errors.js';
import type { MessageOf, SentSettings } from '../protocol.js';
import type { Displays } from './displays.js';
import type { FrameBuffer, FrameBuffers } from './frame-buffers.js';
import type { Order } from './orders.js';
import type { Share, Timing } from './shares.js';

/** An engine's share goes to others when it takes this many times as long as it should, and at least this long. */
const LATE_FACTOR = 4;
const MIN_LATE_MS = 250;
const MAX_SCENE_WAIT_MS = 250;

/** The sums that the nodes hold of one picture. */
export interface Accumulation {
  readonly display: number;
  readonly epoch: number;
  readonly scene: Scene;
  readonly key: string;
  readonly sentSettings: SentSettings;
  readonly period: number;
  readonly count: number;
  shares: Share[];
  /** Why each of these engines could not draw it. */
  readonly failures: Map<EngineRecord, string>;
}

interface Pending {
  readonly order: Order;
  readonly sentMs: number;
  /** Pixels × samples, and the time that they should take, in the balancer's units. */
  readonly samples: number;
  readonly cost: number;
}

/** One display frame, from its orders until every share is in its buffer. */
export class Drawing {
  /** Resolves with the part of the pixels that each node drew. */
  readonly finished: Promise<Map<number, number>>;
  private readonly pending = new Map<Share, Pending>();
  /** With the node that drew each. */
  private readonly drawn = new Map<Share, number>();
  private readonly timings: Timing[] = [];
  /** The most milliseconds that a unit of cost has taken. */
  private pace = 0;
  private lateTimer: Timer | undefined;
  private settle: { resolve(shares: Map<number, number>): void; reject(error: unknown): void } | undefined;

  constructor(
    private readonly displays: Displays,
    private readonly accumulation: Accumulation,
    private readonly request: DisplayRequest,
    private readonly buffer: FrameBuffer,
    private readonly buffers: FrameBuffers,
  ) {
    this.finished = new Promise((resolve, reject) => {
      this.settle = { resolve, reject };
    });
  }

  /** Orders whatever nobody is drawing, if there is anybody to draw it. */
  advance(): void {
    const { accumulation } = this;
    const { balancer } = this.displays;
    if (!this.settle) return;
    const engines = this.usableEngines();
    if (engines.length === 0) {
      this.failIfHopeless();
      return;
    }
    if (this.waitsForScene()) return;
    if (accumulation.shares.length === 0)
      accumulation.shares = balancer.divide({ start: 0, end: accumulation.period }, engines);
    const isOpen = (share: Share): boolean => !this.drawn.has(share) && !this.pending.has(share);
    accumulation.shares = accumulation.shares.flatMap((share) =>
      isOpen(share) && !share.engine ? balancer.bequeath(share, engines) : share,
    );
    const open = accumulation.shares.filter(isOpen);
    for (const share of open) this.order(share, share.engine as EngineRecord);
    if (open.length > 0) this.watchForLateness();
  }

  fail(error: unknown): void {
    for (const { order } of this.pending.values()) this.displays.orders.giveUp(order, false);
    this.pending.clear();
    this.settle?.reject(error);
    this.end();
  }

  /** A new scene reaches the nodes at nearly the same time, and the first to have it must not get the whole frame. */
  private waitsForScene(): boolean {
    const { scene, shares } = this.accumulation;
    const { registry, endpoint } = this.displays.host;
    const { clock } = endpoint;
    scene.firstDrawnMs ??= clock.now();
    const leftMs = scene.firstDrawnMs + MAX_SCENE_WAIT_MS - clock.now();
    if (shares.length > 0 || leftMs <= 0) return false;
    const engines = registry.nodes.reduce((count, { link, engines }) => count + (link ? engines.length : 0), 0);
    if (scene.readyEngines.size >= engines) return false;
    this.lateTimer ??= clock.setTimer(leftMs, () => {
      scene.firstDrawnMs = -Infinity;
      this.advance();
    });
    return true;
  }

  private usableEngines(): EngineRecord[] {
    const { scene, failures } = this.accumulation;
    return [...scene.readyEngines].filter((engine) => this.displays.orders.mayOrder(engine) && !failures.has(engine));
  }

  private failIfHopeless(): void {
    const { scene, failures } = this.accumulation;
    const [reason] = failures.values();
    if (reason && [...scene.readyEngines].every((engine) => failures.has(engine)))
      this.fail(new FarmError('tile-failed', reason));
  }

  private order(share: Share, engine: EngineRecord): void {
    const { displays, buffer, request } = this;
    const { display, epoch, scene, sentSettings, period, count } = this.accumulation;
    const { start, end } = share;
    const samples = count * (end - start) * (request.samples - share.samples);
    const order: Order = {
      engine,
      onAnswer: (answer) => this.answered(share, answer),
      onEnd: () => this.buffers.release(buffer),
    };
    const cost = Math.max(1, samples) / displays.balancer.speedOf(engine);
    buffer.users++;
    this.pending.set(share, { order, sentMs: displays.host.endpoint.clock.now(), samples, cost });
    displays.orders.send(order, {
      display,
      epoch,
      scene: scene.id,
      settings: sentSettings,
      look: request.look as MessageOf<'draw'>['look'] & { backdrop?: [number, number, number] },
      stripes: { period, count, start, end },
      sampleStart: share.samples,
      sampleEnd: request.samples,
      frame: buffer.loan.remote,
    });
  }

  private answered(share: Share, answer?: MessageOf<'drawn' | 'not-drawn'>): void {
    const { registry, endpoint, warn } = this.displays.host;
    const { order, sentMs, samples, cost } = this.pending.get(share) as Pending;
    const { engine } = order;
    const node = registry.nodes[engine.nodeId];
    this.pending.delete(share);
    if (answer?.type !== 'drawn') {
      share.engine = undefined;
      if (!answer) return;
      const failure = `${describeNode(node.info)} cannot draw the view: ${answer.reason ?? 'it stopped'}`;
      this.accumulation.failures.set(engine, failure);
      this.advance();
      if (this.settle) warn(failure);
      return;
    }
    share.samples = this.request.samples;
    engine.samples += samples;
    engine.lastDrawnMs = endpoint.clock.now();
    node.busySeconds += answer.seconds;
    this.drawn.set(share, engine.nodeId);
    this.timings.push({ engine, samples, seconds: answer.seconds });
    this.pace = Math.max(this.pace, (endpoint.clock.now() - sentMs) / cost);
    if (this.drawn.size === this.accumulation.shares.length) this.finish();
    else if (!this.lateTimer) this.watchForLateness();
  }

  /** How long the shares should take is known once half of them are in. */
  private watchForLateness(): void {
    const { clock } = this.displays.host.endpoint;
    this.lateTimer?.cancel();
    this.lateTimer = undefined;
    if (this.drawn.size < this.pending.size || this.pending.size === 0) return;
    const deadlineMs = this.deadlineMs();
    const check = (): void => (this.deadlineMs() > deadlineMs ? this.watchForLateness() : this.giveUpOnLate());
    this.lateTimer = clock.setTimer(Math.max(0, deadlineMs - clock.now()), check);
  }

  /** An order may have waited behind another display's, so its time runs from the engine's last answer. */
  private deadlineMs(): number {
    const deadlines = Array.from(this.pending.values(), ({ order, sentMs, cost }) => {
      const startMs = Math.max(sentMs, order.engine.lastDrawnMs ?? sentMs);
      return startMs + Math.max(MIN_LATE_MS, LATE_FACTOR * this.pace * cost);
    });
    return Math.max(...deadlines);
  }

  /** Should a late engine write its share after all, it writes the same bytes as those that took it over. */
  private giveUpOnLate(): void {
    const { orders, balancer } = this.displays;
    const late = new Set(Array.from(this.pending.values(), ({ order }) => order.engine));
    this.lateTimer = undefined;
    if (this.usableEngines().every((engine) => late.has(engine))) return;
    for (const { order } of this.pending.values()) orders.giveUp(order, true);
    for (const engine of late) balancer.slowBy(engine, LATE_FACTOR);
    for (const share of this.accumulation.shares) if (share.engine && late.has(share.engine)) share.engine = undefined;
    this.pending.clear();
    this.advance();
  }

  private finish(): void {
    const parts = new Map<number, number>();
    for (const [{ start, end }, nodeId] of this.drawn) {
      parts.set(nodeId, (parts.get(nodeId) ?? 0) + (end - start) / this.accumulation.period);
    }
    this.displays.balancer.learn(this.timings);
    this.settle?.resolve(parts);
    this.end();
  }

  private end(): void {
    this.lateTimer?.cancel();
    this.settle = undefined;
  }
}
