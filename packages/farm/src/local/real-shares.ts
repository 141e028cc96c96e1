import type { Manifest } from '@rayfabric/tracer';
import type { Cancel, DrawOrder, Engine } from '../engine/engine.js';
import type { SimulatedShare } from '../engine/simulated-engine.js';
import { FarmError } from '../errors.js';

/** Real pixels for simulated nodes' shares of display frames. */
export class RealShares {
  /** With the display that each is for. */
  private readonly running = new Map<Cancel, number>();

  constructor(private readonly engine: Engine) {}

  open(first: DrawOrder, manifest: Manifest): SimulatedShare {
    const scene = this.engine.open(manifest);
    try {
      const share = scene.share(first);
      const refine: SimulatedShare['refine'] = (order) =>
        new Promise((resolve, reject) => {
          const cancelWork = share.refine(order, (outcome) => {
            this.running.delete(cancel);
            if ('bytes' in outcome) resolve(outcome);
            else reject(outcome);
          });
          const cancel = (): void => {
            cancelWork();
            this.running.delete(cancel);
            reject(new FarmError('closed', 'the frame is over'));
          };
          this.running.set(cancel, order.display);
        });
      return { refine, release: () => share.release() };
    } finally {
      scene.release();
    }
  }

  /** The simulated clock stands still while real work runs, so the nodes could never hear that a frame is abandoned. */
  cancel(display: number): void {
    for (const [cancel, owner] of this.running) if (owner === display) cancel();
  }
}
