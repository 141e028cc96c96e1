import type { ControlChannel, SecurityOptions } from '../verbs/connection-manager.js';
import type { Capabilities, Device } from '../verbs/device.js';
import { connectQueuePair, type PathAttributes, type RetryAttributes } from '../verbs/queues.js';
import { Side, type SideOptions } from './side.js';
import { until } from './waiting.js';

/** Checks, by the rule that each one holds a provider to. */
export type CheckGroup = Record<string, (rig: Rig) => Promise<void>>;

/** Ends a check of something that the provider does not claim to do. */
export class Unsupported extends Error {}

export type Attributes = Omit<PathAttributes, 'remote' | 'channel'> & RetryAttributes;
type Channels = [dialled: ControlChannel, accepted: ControlChannel];

/** Two devices, and the steps that join them. By habit `a`, on the first, asks and `b`, on the second, responds. */
export class Rig {
  readonly capabilities: Capabilities;
  private shared: Promise<Channels> | undefined;

  constructor(
    readonly first: Device,
    readonly second: Device,
  ) {
    this.capabilities = first.capabilities;
  }

  need(capability: keyof Capabilities): void {
    if (!this.capabilities[capability]) throw new Unsupported(`the provider lacks the capability ${capability}`);
  }

  /** Opens a new control channel from the first device to the second. */
  async meet(security: SecurityOptions = {}): Promise<Channels> {
    const accepted: ControlChannel[] = [];
    const listener = await this.second.listen({ ...security, onChannel: (channel) => accepted.push(channel) });
    const dialled = await this.first.dial(listener.address, security);
    await until(this.second.clock, 'the listener to accept', () => accepted.length > 0);
    listener.close();
    return [dialled, accepted[0]];
  }

  /** The channel that this rig's queue pairs share. */
  channels(): Promise<Channels> {
    this.shared ??= this.meet();
    return this.shared;
  }

  /** One side on each device, in `reset`. `options` are for both. */
  sides(options: SideOptions = {}, forSecond: SideOptions = {}): [Side, Side] {
    return [new Side(this.first, options), new Side(this.second, { ...options, ...forSecond })];
  }

  async connect(a: Side, b: Side, attributes: Attributes = {}): Promise<[Side, Side]> {
    const [dialled, accepted] = await this.channels();
    connectQueuePair(a.queuePair, { ...attributes, remote: overTheWire(b.queuePair.address), channel: dialled });
    connectQueuePair(b.queuePair, { ...attributes, remote: overTheWire(a.queuePair.address), channel: accepted });
    return [a, b];
  }

  /** One side on each device, ready to send. */
  pair(options: SideOptions & Attributes = {}): Promise<[Side, Side]> {
    return this.connect(...this.sides(options), options);
  }
}

/** An address must survive the trip that it would make between real peers. */
const overTheWire = <T>(value: T): T => JSON.parse(JSON.stringify(value));
