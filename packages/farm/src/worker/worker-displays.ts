import type { Connection } from '@rayfabric/transport';
import type { Cancel, DrawOrder, EngineScene, EngineShare, Rendered } from '../engine/engine.js';
import { reasonOf } from '../errors.js';
import { fitReason, type Traffic, type WorkerMessage } from '../protocol.js';

const PIXEL_BYTES = 4;

interface Share {
  readonly sums: EngineShare;
  running?: { order: number; cancel: Cancel };
  /** Its pixels are being read until then. */
  written?: Promise<void>;
}

export interface DisplayLink {
  readonly connection: Connection;
  send(message: WorkerMessage): void;
  /** For a message that is sent along with a Write. */
  notice(message: (traffic?: Traffic) => WorkerMessage): WorkerMessage;
}

/** A worker's shares of display frames. It answers every order once, after the last of its Writes for that order. */
export class WorkerDisplays {
  /** Each display's shares, by where they start. */
  private readonly displays = new Map<number, { epoch: number; shares: Map<number, Share> }>();

  constructor(private readonly link: DisplayLink) {}

  draw(order: DrawOrder, scene: EngineScene): void {
    try {
      const share = this.shareFor(order, scene);
      const cancel = share.sums.refine(order, (outcome) => {
        share.running = undefined;
        if ('bytes' in outcome) share.written = this.write(order, outcome);
        else this.decline(order.order, outcome);
      });
      share.running = { order: order.order, cancel };
    } catch (error) {
      this.decline(order.order, error);
    }
  }

  clear(display: number): void {
    for (const share of this.displays.get(display)?.shares.values() ?? []) this.release(share);
    this.displays.delete(display);
  }

  close(): void {
    for (const display of this.displays.keys()) this.clear(display);
  }

  private shareFor(order: DrawOrder, scene: EngineScene): Share {
    const { display, epoch, stripes, sampleStart } = order;
    if (this.displays.get(display)?.epoch !== epoch) this.clear(display);
    const { shares } = this.displays.get(display) ?? { shares: new Map<number, Share>() };
    this.displays.set(display, { epoch, shares });
    const kept = shares.get(stripes.start);
    if (sampleStart > 0) {
      if (!kept || kept.running) throw new Error('an order continues sums that this node does not have');
      return kept;
    }
    shares.delete(stripes.start);
    if (kept) this.release(kept);
    const share = { sums: scene.share(order) };
    shares.set(stripes.start, share);
    return share;
  }

  private release({ sums, running, written }: Share): void {
    if (running) {
      running.cancel();
      this.decline(running.order);
    }
    if (written) void written.then(() => sums.release());
    else sums.release();
  }

  private async write({ order, stripes, frame }: DrawOrder, { bytes, seconds }: Rendered): Promise<void> {
    const { connection, notice } = this.link;
    const { period, start, end } = stripes;
    const place = { offset: PIXEL_BYTES * start, rowBytes: PIXEL_BYTES * (end - start), stride: PIXEL_BYTES * period };
    const drawn = notice((traffic) => ({ type: 'drawn', order, seconds, traffic }));
    await connection.write(frame, bytes, { ...place, notice: drawn }).catch((error) => this.decline(order, error));
  }

  private decline(order: number, error?: unknown): void {
    this.link.send({ type: 'not-drawn', order, reason: error === undefined ? undefined : fitReason(reasonOf(error)) });
  }
}
