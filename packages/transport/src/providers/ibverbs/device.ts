import { existsSync, readFileSync } from 'node:fs';
import { realClock } from '../../clock.js';
import { showOnly } from '../../show-only.js';
import type { ControlChannel, DialOptions, Listener, ListenOptions } from '../../verbs/connection-manager.js';
import type { AsyncEvent, Capabilities, Device, DeviceCounters } from '../../verbs/device.js';
import type { CompletionQueueOptions } from '../../verbs/queues.js';
import { Resource } from '../../verbs/resource.js';
import { Spinner } from '../spinner.js';
import { TcpDevice } from '../tcp/device.js';
import { attempt, type Handle, loadAddon, type NativeDevice } from './addon.js';
import { Batch } from './batches.js';
import { EVENTS } from './codes.js';
import { VerbsCompletionQueue } from './completion-queue.js';
import { VerbsDomain } from './domain.js';
import { type ChosenPort, choosePort, findDevices, type PortOptions } from './ports.js';
import { VerbsQueuePair } from './queue-pair.js';
import { VerbsSharedReceiveQueue } from './shared-receive-queue.js';

interface VerbsDeviceOptions extends PortOptions {
  /** Polls on every turn of the event loop, rather than sleeping until the device raises an event. */
  busyPoll?: boolean;
}

const SYSFS = '/sys/class/infiniband';
/** What Soft-RoCE and mlx5 call their count of receiver-not-ready NAKs received. */
const RNR_COUNTERS = ['rcvd_rnr_err', 'rnr_nak_retry_err'];

export class VerbsDevice extends Resource implements Device {
  static {
    showOnly(VerbsDevice, ['provider', 'name', 'capabilities']);
  }

  readonly provider = 'verbs';
  readonly clock = realClock;
  readonly name: string;
  readonly capabilities: Capabilities;
  readonly port: ChosenPort;
  readonly busyPoll: boolean;
  /** It departs from the specification. What a queue pair cannot make up for, the capabilities declare. */
  readonly isSoftRoce: boolean;
  readonly native: NativeDevice;
  readonly batch = new Batch();
  /** Whatever an event can name. */
  readonly subjects = new Map<Handle, VerbsCompletionQueue | VerbsSharedReceiveQueue | VerbsQueuePair>();
  /** Peers find each other and swap addresses over TCP. */
  private readonly control = new TcpDevice();
  private readonly eventListeners = new Set<(event: AsyncEvent) => void>();
  private readonly rnrNaksAtOpen: number;
  private readonly spinner = new Spinner(() => this.pollAll());
  private queuePairs = 0;

  /** Throws `no-addon` or `no-device`, with the remedy. */
  constructor(options: VerbsDeviceOptions) {
    super('device', []);
    this.port = choosePort(findDevices(), options);
    this.name = this.port.device.name;
    this.busyPoll = options.busyPoll ?? false;
    // Only a software device's folder names a parent network interface.
    this.isSoftRoce = existsSync(`${SYSFS}/${this.name}/parent`);
    this.capabilities = capabilitiesOf(this.port, !this.isSoftRoce);
    this.rnrNaksAtOpen = this.portRnrNaks();
    const onCompletions = (cq: Handle): void => (this.subjects.get(cq) as VerbsCompletionQueue | undefined)?.deliver();
    const onEvent = (subject: number, code: number): void => this.translate(subject, EVENTS[code]);
    this.native = attempt(() => new (loadAddon().Device)(this.name, onCompletions, onEvent));
  }

  listen(options: ListenOptions): Promise<Listener> {
    return this.control.listen({ ...options, protocol: overVerbs(options.protocol) });
  }

  dial(address: string, options?: DialOptions): Promise<ControlChannel> {
    return this.control.dial(address, { ...options, protocol: overVerbs(options?.protocol) });
  }

  allocateProtectionDomain(): VerbsDomain {
    return new VerbsDomain(this);
  }

  createCompletionQueue(options: CompletionQueueOptions): VerbsCompletionQueue {
    return new VerbsCompletionQueue(this, options);
  }

  onEvent(listener: (event: AsyncEvent) => void): () => void {
    this.eventListeners.add(listener);
    return () => this.eventListeners.delete(listener);
  }

  /** Drivers count RNR NAKs for the whole port, other processes included, and none counts the bytes that it resends. */
  counters(): DeviceCounters {
    return { rnrNaks: this.portRnrNaks() - this.rnrNaksAtOpen, retransmittedBytes: 0 };
  }

  close(): void {
    this.destroy();
  }

  raise(event: AsyncEvent): void {
    for (const listener of this.eventListeners) listener(event);
  }

  forget(handle: Handle): void {
    this.subjects.delete(handle);
    attempt(() => this.native.destroy(handle));
  }

  /** Like a socket, a queue pair keeps the process alive. */
  countQueuePairs(change: 1 | -1): void {
    this.queuePairs += change;
    this.native.keepAlive(this.queuePairs > 0);
    if (this.busyPoll) this.spinner.count(change);
  }

  private pollAll(): void {
    for (const subject of this.subjects.values()) if (subject instanceof VerbsCompletionQueue) subject.deliver();
  }

  /** `subject` is a handle, or a port's number. An object that has been destroyed since is passed over. */
  private translate(subject: number, type: AsyncEvent['type'] | undefined): void {
    const named = this.subjects.get(subject);
    switch (type) {
      case undefined:
        break;
      case 'device-fatal':
        this.raise({ type });
        break;
      case 'port-active':
      case 'port-error':
        if (subject === this.port.port) this.raise({ type });
        break;
      case 'cq-overflow':
        if (named instanceof VerbsCompletionQueue) this.raise({ type, cq: named });
        break;
      case 'srq-limit-reached':
        if (named instanceof VerbsSharedReceiveQueue) this.raise({ type, srq: named });
        break;
      default:
        if (named instanceof VerbsQueuePair) named.report(type);
    }
  }

  private portRnrNaks(): number {
    const folder = `${SYSFS}/${this.name}/ports/${this.port.port}/hw_counters`;
    const file = RNR_COUNTERS.map((name) => `${folder}/${name}`).find(existsSync);
    return file ? Number(readFileSync(file, 'utf8')) : 0;
  }

  protected release(): void {
    this.control.close();
    this.native.close();
  }
}

/** So that a peer on plain `tcp` is refused in the handshake, by name. */
function overVerbs(protocol = 'none'): string {
  return `${protocol} over verbs`;
}

function capabilitiesOf({ device, maxMessageBytes }: ChosenPort, followsSpecification: boolean): Capabilities {
  const { maxQueueDepth, maxCompletionQueueDepth, maxSegments, atomics, sharedReceiveQueues } = device;
  const limitBytes = loadAddon().memlockBytes();
  return {
    maxMessageBytes,
    maxQueueDepth,
    maxCompletionQueueDepth,
    maxSegments,
    atomics,
    sharedReceiveQueues,
    maxPinnedBytes: limitBytes < Infinity ? limitBytes : undefined,
    sizeOnlyMemory: false,
    responderErrorEvents: followsSpecification,
    lengthErrors: followsSpecification,
    fatalCqOverflow: followsSpecification,
  };
}
