import type { Endpoint } from '@rayfabric/transport';
import type { NodeRegistry } from '../coordinator/node-registry.js';
import type { Scenes } from '../coordinator/scenes.js';
import type { WorkerWatchdog } from '../coordinator/worker-watchdog.js';
import type { MessageOf } from '../protocol.js';
import { Display } from './display.js';
import { Orders } from './orders.js';
import { Balancer } from './shares.js';

export interface DisplayHost {
  readonly endpoint: Endpoint;
  readonly registry: NodeRegistry;
  readonly scenes: Scenes;
  readonly watchdog: WorkerWatchdog;
  warn(message: string): void;
}

/** The coordinator's open displays, and what they know in common about the nodes. */
export class Displays {
  readonly balancer = new Balancer();
  readonly orders: Orders;
  readonly opened = new Set<Display>();
  /** Why nothing more can be drawn. */
  ended: unknown;
  private nextId = 0;

  constructor(readonly host: DisplayHost) {
    this.orders = new Orders(host.registry);
  }

  open(): Display {
    const display = new Display(this.nextId++, this);
    this.opened.add(display);
    return display;
  }

  /** To be called when an engine may have become free to draw. */
  advance(): void {
    for (const display of this.opened) display.advance();
  }

  answered(nodeId: number, answer: MessageOf<'drawn' | 'not-drawn'>): void {
    const wasStale = this.orders.answer(nodeId, answer);
    if (wasStale) this.advance();
  }

  nodeLost(nodeId: number): void {
    for (const display of this.opened) display.forgetNode(nodeId);
    this.orders.forgetNode(nodeId);
    this.advance();
  }

  end(error: unknown): void {
    this.ended ??= error;
    for (const display of this.opened) display.abandon(error);
  }
}
