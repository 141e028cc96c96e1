import { existsSync, readFileSync } from 'node:fs';
import { realClock } from '../../clock.js';
import type { ControlChannel, DialOptions, Listener, ListenOptions } from '../../verbs/connection-manager.js';
import type { AsyncEvent, Capabilities, Device, DeviceCounters } from '../../verbs/device.js';
import type { CompletionQueueOptions } from '../../verbs/queues.js';
import { Resource } from '../../verbs/resource.js';
import { openTcpDevice } from '../tcp/index.js';
import { attempt, type Handle, loadAddon, type NativeDevice } from './addon.js';
import { Batch } from './batches.js';
import { EVENTS } from './codes.js';
import { VerbsCompletionQueue } from './completion-queue.js';
import { VerbsDomain } from './domain.js';
import { type ChosenPort, choosePort, findDevices, type PortOptions } from './ports.js';
import { VerbsQueuePair } from './queue-pair.js';
import { VerbsSharedReceiveQueue } from './receive-queue.js';

export interface VerbsDeviceOptions extends PortOptions {
  /** Polls on every turn of the event loop, rather than sleeping until the device raises an event. */
  busyPoll?: boolean;
}

/** What Soft-RoCE and mlx5 call their count of receiver-not-ready NAKs received. */
const RNR_COUNTERS = ['rcvd_rnr_err', 'rnr_nak_retry_err'];

export class VerbsDevice extends Resource implements Device {
  readonly provider = 'verbs';
  readonly clock = realClock;
  readonly name: string;
  readonly capabilities: Capabilities;
  readonly port: ChosenPort;
  readonly busyPoll: boolean;
  readonly native: NativeDevice;
  readonly batch = new Batch();
  /** Whatever an event can name. */
  readonly subjects = new Map<Handle, VerbsCompletionQueue | VerbsSharedReceiveQueue | VerbsQueuePair>();
  /** Peers find each other and swap addresses over TCP. */
  readonly #control = openTcpDevice();
  readonly #eventListeners = new Set<(event: AsyncEvent) => void>();
  readonly #rnrNaksAtOpen: number;
  #lastWorkId = 0;
  #queuePairs = 0;
  #spinning: NodeJS.Immediate | undefined;

  constructor(options: VerbsDeviceOptions) {
    super('device', []);
    this.port = choosePort(findDevices(), options);
    this.name = this.port.device.name;
    this.busyPoll = options.busyPoll ?? false;
    this.capabilities = capabilitiesOf(this.port);
    this.#rnrNaksAtOpen = this.#portRnrNaks();
    const onCompletions = (cq: Handle): void => (this.subjects.get(cq) as VerbsCompletionQueue | undefined)?.deliver();
    this.native = attempt(
      () => new (loadAddon().Device)(this.name, onCompletions, (subject, type) => this.#raise(subject, type)),
    );
  }

  listen(options: ListenOptions): Promise<Listener> {
    return this.#control.listen({ ...options, protocol: overVerbs(options.protocol) });
  }

  dial(address: string, options?: DialOptions): Promise<ControlChannel> {
    return this.#control.dial(address, { ...options, protocol: overVerbs(options?.protocol) });
  }

  allocateProtectionDomain(): VerbsDomain {
    return new VerbsDomain(this);
  }

  createCompletionQueue(options: CompletionQueueOptions): VerbsCompletionQueue {
    return new VerbsCompletionQueue(this, options);
  }

  onEvent(listener: (event: AsyncEvent) => void): () => void {
    this.#eventListeners.add(listener);
    return () => this.#eventListeners.delete(listener);
  }

  /** Drivers count RNR NAKs for the whole port, other processes included, and none counts the bytes that it resends. */
  counters(): DeviceCounters {
    return { rnrNaks: this.#portRnrNaks() - this.#rnrNaksAtOpen, retransmittedBytes: 0 };
  }

  close(): void {
    this.destroy();
  }

  /** Never reused, so a completion of work that has been dropped cannot be taken for another's. */
  nextWorkId(): number {
    return ++this.#lastWorkId;
  }

  forget(handle: Handle): void {
    this.subjects.delete(handle);
    attempt(() => this.native.destroy(handle));
  }

  /** Like a socket, a queue pair keeps the process alive. */
  countQueuePairs(change: 1 | -1): void {
    this.#queuePairs += change;
    this.native.keepAlive(this.#queuePairs > 0);
    if (this.busyPoll) this.#spinning ??= setImmediate(this.#spin);
  }

  readonly #spin = (): void => {
    this.#spinning = this.#queuePairs > 0 ? setImmediate(this.#spin) : undefined;
    for (const subject of this.subjects.values()) if (subject instanceof VerbsCompletionQueue) subject.deliver();
  };

  #raise(subject: number, code: number): void {
    const event = this.#eventOf(subject, EVENTS[code]);
    if (event && 'queuePair' in event) (event.queuePair as VerbsQueuePair).noteFailure();
    if (event) for (const listener of this.#eventListeners) listener(event);
  }

  #eventOf(subject: number, type: AsyncEvent['type'] | undefined): AsyncEvent | undefined {
    if (type === undefined) return undefined;
    if (type === 'device-fatal') return { type };
    if (type === 'port-active' || type === 'port-error') return subject === this.port.port ? { type } : undefined;
    const named = this.subjects.get(subject);
    if (type === 'cq-overflow') return named instanceof VerbsCompletionQueue ? { type, cq: named } : undefined;
    if (type === 'srq-limit-reached')
      return named instanceof VerbsSharedReceiveQueue ? { type, srq: named } : undefined;
    return named instanceof VerbsQueuePair ? { type, queuePair: named } : undefined;
  }

  #portRnrNaks(): number {
    const folder = `/sys/class/infiniband/${this.name}/ports/${this.port.port}/hw_counters`;
    const file = RNR_COUNTERS.map((name) => `${folder}/${name}`).find(existsSync);
    return file ? Number(readFileSync(file, 'utf8')) : 0;
  }

  protected release(): void {
    this.#control.close();
    this.native.close();
  }
}

/** So that a peer on plain `tcp` is refused in the handshake, by name. */
function overVerbs(protocol = 'none'): string {
  return `${protocol} over verbs`;
}

function capabilitiesOf({ device, maxMessageBytes }: ChosenPort): Capabilities {
  const { name, maxQueueDepth, maxCompletionQueueDepth, maxSegments, atomics } = device;
  // Software devices are the only ones whose sysfs folder names a parent network interface.
  const followsSpecification = !existsSync(`/sys/class/infiniband/${name}/parent`);
  return {
    maxMessageBytes,
    maxQueueDepth,
    maxCompletionQueueDepth,
    maxSegments,
    atomics,
    sizeOnlyMemory: false,
    responderErrorEvents: followsSpecification,
    lengthErrors: followsSpecification,
    fatalCqOverflow: followsSpecification,
  };
}
