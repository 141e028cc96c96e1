import assert from 'node:assert';
import { sliceMemory } from '@rayfabric/transport';
import type { DisplayFrame, DisplayRequest } from '../api.js';
import type { EngineRecord } from '../coordinator/node-registry.js';
import { farmClosed } from '../errors.js';
import { settingsToSend } from '../protocol.js';
import type { Displays } from './displays.js';
import { type Accumulation, Drawing } from './drawing.js';
import { FrameBuffers } from './frame-buffers.js';
import { periodsOf } from './shares.js';

const PIXEL_BYTES = 4;
/** Sums are thrown away for a better division only if that finishes this much sooner. */
const WORTHWHILE_GAIN = 1.2;

/**
 * A picture that nodes accumulate and tone-map themselves, a frame at a time. The coordinator sends each engine one order
 * and gets one answer; the pixels arrive by RDMA Write.
 */
export class Display {
  private readonly buffers: FrameBuffers;
  private accumulation: Accumulation | undefined;
  private drawing: Drawing | undefined;
  private epochs = 0;

  constructor(
    readonly id: number,
    private readonly displays: Displays,
  ) {
    this.buffers = new FrameBuffers(displays.host.endpoint);
  }

  /** One at a time. */
  async draw(request: DisplayRequest, signal?: AbortSignal): Promise<DisplayFrame> {
    const { host, ended, opened } = this.displays;
    assert(!this.drawing, 'a display draws one frame at a time');
    if (ended || !opened.has(this)) throw ended ?? farmClosed();
    signal?.throwIfAborted();
    const { width, height } = request.settings;
    const accumulation = this.accumulationFor(request);
    const buffer = this.buffers.take(PIXEL_BYTES * accumulation.period * accumulation.count);
    const drawing = new Drawing(this.displays, accumulation, request, buffer, this.buffers);
    const fail = (error: unknown): void => this.abandon(error);
    const abort = (): void => fail(signal?.reason);
    this.drawing = drawing;
    accumulation.scene.draws.add(fail);
    signal?.addEventListener('abort', abort);
    try {
      drawing.advance();
      host.watchdog.check();
      const shares = await drawing.finished;
      let isHeld = true;
      const release = (): void => {
        if (isHeld) this.buffers.release(buffer);
        isHeld = false;
      };
      return { pixels: sliceMemory(buffer.memory, 0, PIXEL_BYTES * width * height) as Uint8Array, shares, release };
    } catch (error) {
      this.buffers.release(buffer);
      this.clear();
      throw error;
    } finally {
      this.drawing = undefined;
      signal?.removeEventListener('abort', abort);
      accumulation.scene.draws.delete(fail);
      host.watchdog.check();
    }
  }

  advance(): void {
    this.drawing?.advance();
  }

  forgetNode(nodeId: number): void {
    for (const share of this.accumulation?.shares ?? []) if (share.engine?.nodeId === nodeId) share.engine = undefined;
  }

  abandon(error: unknown): void {
    this.drawing?.fail(error);
  }

  close(): void {
    this.abandon(farmClosed());
    this.clear();
    this.buffers.close();
    this.displays.opened.delete(this);
  }

  /** The sums that the nodes have, if they are of this picture and worth keeping; otherwise a new start. */
  private accumulationFor({ manifest, settings, samples }: DisplayRequest): Accumulation {
    const scene = this.displays.host.scenes.obtain(manifest);
    const sentSettings = settingsToSend(settings);
    const key = JSON.stringify({ ...sentSettings, spp: undefined });
    const kept = this.accumulation;
    const isSame = kept?.scene === scene && kept.key === key && kept.shares.every((share) => share.samples <= samples);
    if (isSame && !this.isWorthRestarting(kept, settings.spp)) return kept;
    const periods = periodsOf(settings.width * settings.height);
    const identity = { display: this.id, epoch: this.epochs++, scene, key, sentSettings };
    this.accumulation = { ...identity, ...periods, shares: [], failures: new Map() };
    return this.accumulation;
  }

  /** Nodes that have joined, or turn out to be faster, are worth the loss of the sums while many samples remain. */
  private isWorthRestarting({ scene, shares, period, failures }: Accumulation, spp: number): boolean {
    const { balancer, orders } = this.displays;
    const times = new Map<EngineRecord, number>();
    for (const { engine, start, end, samples } of shares) {
      if (engine)
        times.set(engine, (times.get(engine) ?? 0) + ((end - start) * (spp - samples)) / balancer.speedOf(engine));
    }
    const usable = [...scene.readyEngines].filter((engine) => orders.mayOrder(engine) && !failures.has(engine));
    if (usable.length > period) return false;
    return Math.max(0, ...times.values()) > (WORTHWHILE_GAIN * period * spp) / balancer.totalSpeed(usable);
  }

  private clear(): void {
    if (!this.accumulation) return;
    this.accumulation = undefined;
    for (const { link } of this.displays.host.registry.nodes) link?.send({ type: 'clear', display: this.id });
  }
}
