import { NS_PER_MS } from '../../fabric/network/timeline.js';
import type { FabricState } from './fabric-state.js';
import { badValue, checkIndex } from './settings.js';
import type { Faults, Heal } from './types.js';

export class FaultInjector implements Faults {
  private readonly active = new Set<Heal>();

  constructor(private readonly fabric: FabricState) {}

  partition(hosts: readonly number[]): Heal {
    return this.track(this.cutOff(hosts));
  }

  failLink(link: number): Heal {
    checkIndex('link', link, this.fabric.subnet.topology.links.length);
    return this.track(this.fabric.network.cut(link));
  }

  freeze(host: number): Heal {
    return this.track(this.fabric.host(host).machine.freeze());
  }

  crash(host: number): Heal {
    const reconnect = this.cutOff([host]);
    for (const device of [...this.fabric.host(host).devices]) device.crash();
    return this.track(reconnect);
  }

  dropPackets(probability: number, towards?: number): Heal {
    checkProbability(probability);
    if (towards !== undefined) checkIndex('host', towards, this.fabric.subnet.topology.hostCount);
    return this.track(enter(this.fabric.network.impairments.losses, { probability, towards }));
  }

  reorderPackets(probability: number, maxDelayMs: number): Heal {
    checkProbability(probability);
    if (!(maxDelayMs >= 0 && maxDelayMs < Infinity)) throw badValue('maxDelayMs', maxDelayMs, '0 or more');
    return this.track(enter(this.fabric.network.impairments.delays, { probability, maxNs: maxDelayMs * NS_PER_MS }));
  }

  healAll(): void {
    for (const heal of this.active) heal();
  }

  private cutOff(hosts: readonly number[]): Heal {
    const { subnet, network, management } = this.fabric;
    for (const host of hosts) checkIndex('host', host, subnet.topology.hostCount);
    const leave = enter(network.impairments.partitions, new Set(hosts));
    return () => {
      leave();
      management.retry();
    };
  }

  private track(undo: Heal): Heal {
    const heal = (): void => {
      if (this.active.delete(heal)) undo();
    };
    this.active.add(heal);
    return heal;
  }
}

function enter<Entry>(set: Set<Entry>, entry: Entry): Heal {
  set.add(entry);
  return () => set.delete(entry);
}

function checkProbability(probability: number): void {
  if (!(probability >= 0 && probability <= 1)) throw badValue('probability', probability, '0 to 1');
}
