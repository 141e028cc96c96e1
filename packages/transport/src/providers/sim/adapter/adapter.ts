import type { Timeline } from '../../../fabric/network/timeline.js';
import type { AdapterModel } from './model.js';

/** What an adapter keeps for one connection: the engine that serves it, and its place in the context cache. */
export class Context {
  /** The adapter's count of cache loads just after this one's. */
  loadedAs = -Infinity;

  constructor(readonly engine: number) {}
}

/** The part of a host's adapter that all its connections compete for. */
export class Adapter {
  freeBitmaps: number;
  private readonly engineFreeNs: Float64Array;
  private contextsMade = 0;
  private contextLoads = 0;

  constructor(
    private readonly timeline: Timeline,
    private readonly model: AdapterModel,
  ) {
    this.freeBitmaps = model.bitmaps;
    this.engineFreeNs = new Float64Array(model.engines);
  }

  /** Making a context leaves it in the cache. */
  createContext(): Context {
    const context = new Context(this.contextsMade++ % this.model.engines);
    context.loadedAs = ++this.contextLoads;
    return context;
  }

  /** Queues the making of one packet on its connection's engine, and returns when it will be ready. */
  makePacket(context: Context, bytes: number, startsRequest: boolean): number {
    const { model } = this;
    let durationNs = bytes * model.engineByteNs + (startsRequest ? model.engineRequestNs : 0);
    // The cache evicts the context that was loaded longest ago, so counting loads is enough to know what it holds.
    if (this.contextLoads - context.loadedAs >= model.cachedContexts) {
      context.loadedAs = ++this.contextLoads;
      durationNs += model.contextMissNs;
    }
    const readyNs = Math.max(this.timeline.nowNs, this.engineFreeNs[context.engine]) + durationNs;
    this.engineFreeNs[context.engine] = readyNs;
    return readyNs;
  }
}
