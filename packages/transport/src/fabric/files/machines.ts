import type { Machine } from '../topology.js';
import type { NodeRecord } from './net-records.js';

/** `rdma-ndd` describes an adapter by its machine's name and then its own, as in `node01 mlx5_0`. */
const MACHINE_AND_DEVICE = /^(\S+)\s+(?:hca-|mlx|mthca|hfi|qib|ib|roce)\S*\d$/i;
/** A machine that was described before it had its name. */
const UNNAMED = /^localhost\b/i;

/**
 * Groups hosts into machines, given each host's adapter. Adapters are on one machine only if their descriptions say so:
 * a system GUID covers one card and not its machine.
 */
export function machinesOf(adapters: readonly NodeRecord[], hostNames: readonly string[]): Machine[] {
  const machines = new Map<string | NodeRecord, { name: string; hosts: number[] }>();
  const described = new Map<string, NodeRecord>();
  for (const [host, adapter] of adapters.entries()) {
    const { description } = adapter;
    // No machine has two adapters of one name.
    const isNamesake = (described.get(description) ?? adapter) !== adapter;
    if (!isNamesake) described.set(description, adapter);
    const name = isNamesake || UNNAMED.test(description) ? undefined : MACHINE_AND_DEVICE.exec(description)?.[1];
    const machine = machines.get(name ?? adapter) ?? { name: name ?? hostNames[host], hosts: [] };
    machine.hosts.push(host);
    machines.set(name ?? adapter, machine);
  }
  return [...machines.values()];
}
