import { NS_PER_MS } from '../../fabric/network/timeline.js';
import type {
  ControlChannel,
  DeviceCounters,
  DialOptions,
  Listener,
  ListenOptions,
  PathAttributes,
  QueuePairAddress,
} from '../../verbs/index.js';
import { type Memory, withoutContents } from '../../verbs/memory.js';
import { SOFTWARE_CAPABILITIES, SoftwareDevice, type SoftwareQueuePair } from '../software/index.js';
import type { SoftwareRegion } from '../software/region.js';
import type { Adapter } from './adapter/adapter.js';
import { type Connection, ConnectionTable } from './adapter/connections.js';
import type { Endpoint } from './control/management-network.js';
import type { FabricState } from './fabric-state.js';
import { Processor } from './processor.js';
import type { ConnectionMemory, QueuePairCounters, SimulatedDevice } from './types.js';
import { SimulatedWire } from './wire/wire.js';

const CAPABILITIES = { ...SOFTWARE_CAPABILITIES, sizeOnlyMemory: true };

/** Odd, so that stepping by it visits every key before any returns, and large, so that a near miss is no key. */
const KEY_STEP = 0x1e3779b1;
/** Every key has ten digits, so that no message's size, and so no simulated time, depends on which key it holds. */
const KEY_HIGH_BIT = 2 ** 31;

/** One simulated process's device. */
export class FabricDevice extends SoftwareDevice implements SimulatedDevice, Endpoint {
  readonly provider = 'sim';
  readonly name: string;
  readonly processor: Processor;
  readonly adapter: Adapter;
  readonly connections: ConnectionTable;
  readonly handles = new Set<{ close(): void }>();
  private readonly wires = new Set<SimulatedWire>();
  /** Never reused, so that a restarted process is not mistaken for its former self. */
  private readonly gid: string;
  private registeredBytes = 0;

  constructor(
    private readonly fabric: FabricState,
    readonly host: number,
  ) {
    const { machine, adapter, devices } = fabric.host(host);
    const processor = new Processor(fabric.clock, machine);
    super(processor, CAPABILITIES);
    this.name = `host${host}`;
    this.processor = processor;
    this.adapter = adapter;
    this.connections = new ConnectionTable(
      fabric.settings.connections,
      adapter,
      host,
      fabric.subnet.topology.hostCount,
    );
    this.gid = (fabric.devicesOpened++).toString(16).padStart(32, '0');
    fabric.devices.set(this.gid, this);
    devices.add(this);
  }

  async listen(options: ListenOptions): Promise<Listener> {
    this.checkAlive();
    return this.fabric.listeners.listen(this, options);
  }

  async dial(address: string, options?: DialOptions): Promise<ControlChannel> {
    this.checkAlive();
    return this.fabric.listeners.dial(this, address, options);
  }

  allocate(byteLength: number): Memory {
    return this.fabric.settings.payloads === 'sizes' ? withoutContents(byteLength) : new Uint8Array(byteLength);
  }

  get chargedMs(): number {
    return this.fabric.host(this.host).machine.chargedNs / NS_PER_MS;
  }

  compute(durationMs: number, cores?: number): Promise<void> {
    return this.processor.compute(durationMs, cores);
  }

  override counters(): DeviceCounters {
    const totals = super.counters();
    for (const { counters } of this.wires) addTo(totals, counters);
    return totals;
  }

  queuePairCounters(): QueuePairCounters[] {
    return Array.from(this.wires, ({ counters }) => ({ ...counters }));
  }

  connectionMemory(): ConnectionMemory {
    const { connectionBytes, targetBytes } = this.fabric.settings.adapter;
    const { size, isShared } = this.connections;
    // A shared connection goes one way only, so the far end's has a target here.
    const bytesEach = connectionBytes + (isShared ? targetBytes : 0);
    return { connections: size, connectionBytes: size * bytesEach, bufferBytes: this.registeredBytes };
  }

  override addressOf({ number }: SoftwareQueuePair): QueuePairAddress {
    const { subnet, settings } = this.fabric;
    return {
      queuePairNumber: number,
      lid: subnet.baseLid(this.host),
      lmc: subnet.lmc,
      gid: this.gid,
      mtu: settings.mtu,
    };
  }

  protected nextKey(): number {
    return (Math.imul(++this.fabric.keysIssued, KEY_STEP) | KEY_HIGH_BIT) >>> 0;
  }

  override issueKey(region: SoftwareRegion): number {
    const { registerNs, registerByteNs, windowNs } = this.fabric.settings.adapter;
    this.processor.occupy(region.isWindow ? windowNs : registerNs + region.length * registerByteNs);
    if (!region.isWindow) this.registeredBytes += region.length;
    return super.issueKey(region);
  }

  override revokeKey(rkey: number): void {
    const region = this.findRegion(rkey);
    if (region && !region.isWindow) this.registeredBytes -= region.length;
    super.revokeKey(rkey);
  }

  openWire(queuePair: SoftwareQueuePair, path: Required<PathAttributes>): SimulatedWire {
    const wire = new SimulatedWire(this.fabric, this, queuePair, path);
    this.wires.add(wire);
    return wire;
  }

  retire(wire: SimulatedWire, connection: Connection): void {
    this.wires.delete(wire);
    this.connections.release(connection);
    addTo(this.totals, wire.counters);
  }

  /** TCP copies and sums every byte on the processor. */
  spendOnBytes(bytes: number): void {
    const { byteNs } = this.fabric.settings.adapter;
    if (byteNs > 0) this.processor.occupy(bytes * byteNs);
  }

  /** Closes without a word to its own program or to any peer. */
  crash(): void {
    this.processor.halt();
    this.close();
  }

  protected release(): void {
    for (const handle of [...this.handles]) handle.close();
    this.fabric.devices.delete(this.gid);
    this.fabric.host(this.host).devices.delete(this);
  }
}

function addTo(totals: DeviceCounters, { rnrNaks, retransmittedBytes }: DeviceCounters): void {
  totals.rnrNaks += rnrNaks;
  totals.retransmittedBytes += retransmittedBytes;
}
