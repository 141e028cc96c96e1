import type { EngineRecord, NodeRegistry } from '../coordinator/node-registry.js';
import type { MessageOf, SentMessage } from '../protocol.js';

/** An engine that owes answers for so many abandoned frames gets no more, since each ties up a frame's memory. */
const MAX_STALE_ORDERS = 4;

export interface Order {
  readonly engine: EngineRecord;
  /** Hears the answer, or of the loss of the node, unless the order has been given up. */
  onAnswer?(answer?: MessageOf<'drawn' | 'not-drawn'>): void;
  /** Called in every case, once the node can write no more for it. */
  onEnd(): void;
  /** What it counts for against `MAX_STALE_ORDERS`. */
  debt?: number;
}

/** The draw orders that have not been answered. */
export class Orders {
  private readonly byId = new Map<number, Order>();
  private readonly debts = new Map<EngineRecord, number>();
  private nextId = 0;

  constructor(private readonly registry: NodeRegistry) {}

  send(order: Order, message: Omit<Extract<SentMessage, { type: 'draw' }>, 'type' | 'order' | 'engine'>): void {
    const { nodeId, index } = order.engine;
    this.byId.set(this.nextId, order);
    this.registry.nodes[nodeId].link?.send({ type: 'draw', order: this.nextId++, engine: index, ...message });
  }

  mayOrder(engine: EngineRecord): boolean {
    return (this.debts.get(engine) ?? 0) < MAX_STALE_ORDERS;
  }

  /** An engine that `isLate` gets nothing more until it has answered. */
  giveUp(order: Order, isLate: boolean): void {
    order.onAnswer = undefined;
    order.debt = isLate ? MAX_STALE_ORDERS : 1;
    this.owe(order.engine, order.debt);
  }

  /** Returns whether the order had been given up. An answer to no order of this node's is ignored. */
  answer(nodeId: number, answer: MessageOf<'drawn' | 'not-drawn'>): boolean {
    const order = this.byId.get(answer.order);
    if (order?.engine.nodeId !== nodeId) return false;
    this.end(answer.order, order, answer);
    return order.debt !== undefined;
  }

  forgetNode(nodeId: number): void {
    for (const [id, order] of this.byId) if (order.engine.nodeId === nodeId) this.end(id, order);
  }

  private end(id: number, order: Order, answer?: MessageOf<'drawn' | 'not-drawn'>): void {
    this.byId.delete(id);
    if (order.debt) this.owe(order.engine, -order.debt);
    order.onEnd();
    order.onAnswer?.(answer);
  }

  private owe(engine: EngineRecord, change: number): void {
    this.debts.set(engine, (this.debts.get(engine) ?? 0) + change);
  }
}
