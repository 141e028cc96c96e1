import type { Topology } from '@rayfabric/transport/fabric';
import { FarmError } from '../errors.js';

/** The fabric's host for the coordinator and for each node: the first adapter of each machine, in the order of `names`. */
export function placeOnMachines(
  { name: topology, machines }: Topology,
  nodes: number,
  names?: readonly string[],
): number[] {
  const refuse = (problem: string): FarmError => {
    const some = machines.slice(0, 8).map(({ name }) => name);
    return new FarmError(
      'bad-option',
      `${problem}; ${topology} has ${some.join(', ')}${machines.length > some.length ? ' and more' : ''}`,
    );
  };
  const chosen =
    names?.map((wanted, index) => {
      const machine = machines.find(({ name }) => name.toLowerCase() === wanted.trim().toLowerCase());
      if (!machine) throw refuse(`there is no machine "${wanted}"`);
      if (names.indexOf(wanted) < index) throw refuse(`the machine "${wanted}" is named twice`);
      return machine;
    }) ?? machines;
  if (chosen.length <= nodes)
    throw refuse(`${nodes} nodes and a coordinator need ${nodes + 1} machines, not ${chosen.length}`);
  return chosen.slice(0, nodes + 1).map(({ hosts }) => hosts[0]);
}
