import { randomInt } from 'node:crypto';
import { TransportError } from '../../errors.js';
import type { Segment } from '../../verbs/memory.js';
import type { QueuePairTransition } from '../../verbs/queues.js';
import { Resource } from '../../verbs/resource.js';
import { Window } from '../../verbs/window.js';
import { attempt, type Handle } from './addon.js';
import { attributesOf, PSN_COUNT } from './attributes.js';
import { STATES } from './codes.js';
import type { VerbsDomain } from './domain.js';
import type { VerbsRegion } from './region.js';

/** A window has 256 keys, and binding and unbinding each take one. It is replaced before any could come again. */
const MAX_BINDINGS = 127;

/** A queue pair that is connected to itself and only binds windows, so that a binding waits behind no transfer. */
export class WindowBinder extends Resource {
  private readonly handles: Handle[] = [];
  private hasFailed = false;

  constructor(readonly domain: VerbsDomain) {
    super('window binder', [domain]);
    const { native, port } = domain.device;
    this.try(() => {
      const { handle: cq } = native.createCq(1, false);
      this.handles.unshift(cq);
      const sizes = { sendDepth: 1, receiveDepth: 1, maxSegments: 1 };
      const { handle, number } = native.createQp(domain.handle, { sendCq: cq, receiveCq: cq, ...sizes });
      this.handles.unshift(handle);
      const { lid, lmc, gid, mtu } = port;
      const remote = { queuePairNumber: number, psn: randomInt(PSN_COUNT), lid, lmc, mtu, gid: gid?.gid };
      for (const state of ['init', 'ready-to-receive', 'ready-to-send'] as const) {
        native.modifyQp(handle, STATES[state], attributesOf({ state, remote } as QueuePairTransition, port, remote));
      }
    });
  }

  /** False once the device has refused anything: a failed binding fails the queue pair too. */
  get isUsable(): boolean {
    return !this.hasFailed && !this.destroyed;
  }

  bind(window: Handle, region: VerbsRegion, offset: number, length: number): number | undefined {
    return this.try(() => this.domain.device.native.bindWindow(this.handles[0], window, region.handle, offset, length));
  }

  allocate(): Handle | undefined {
    return this.try(() => this.domain.device.native.allocateWindow(this.domain.handle));
  }

  protected release(): void {
    for (const handle of this.handles) this.domain.device.forget(handle);
  }

  private try<T>(call: () => T): T | undefined {
    try {
      return this.isUsable ? attempt(call) : undefined;
    } catch (error) {
      if (!(error instanceof TransportError)) throw error;
      this.hasFailed = true;
      return undefined;
    }
  }
}

export class VerbsWindow extends Window {
  private handle: Handle | undefined;
  private region: VerbsRegion | undefined;
  private bindings = 0;

  constructor(private readonly binder: WindowBinder) {
    super(binder.domain);
  }

  protected grant({ region, offset, length }: Segment): { address: number; rkey: number } {
    this.handle ??= this.binder.allocate();
    this.region = region as VerbsRegion;
    const rkey = this.handle === undefined ? undefined : this.binder.bind(this.handle, this.region, offset, length);
    if (rkey !== undefined) return { address: region.address + offset, rkey };
    this.release();
    throw new TransportError('device-failure', 'the device would not bind a memory window');
  }

  /** Freeing a window revokes its key too, and needs no queue pair. */
  protected revoke(): void {
    const isKept = ++this.bindings < MAX_BINDINGS;
    if (!isKept || this.binder.bind(this.handle as Handle, this.region as VerbsRegion, 0, 0) === undefined)
      this.release();
  }

  protected release(): void {
    if (this.handle !== undefined) this.binder.domain.device.forget(this.handle);
    this.handle = undefined;
    this.bindings = 0;
  }
}
