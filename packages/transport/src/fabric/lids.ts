import { TransportError } from '../errors.js';
import type { Topology } from './topology.js';

export const MAX_UNICAST_LID = 0xbfff;
export const MAX_LMC = 7;

/** Every node's first LID. Hosts own a block of 2^lmc; switches own one. */
export interface LidPlan {
  readonly lmc: number;
  readonly baseLids: readonly number[];
}

/** A block must start at a multiple of its size and LID 0 is reserved, so the first block goes unused. */
function lidsNeeded({ hostCount, nodes }: Topology, lmc: number): number {
  return (hostCount + 1) * 2 ** lmc - 1 + (nodes.length - hostCount);
}

/** The most LIDs that each host of this topology can have. */
export function maxLidsPerHost(topology: Topology): number {
  let lmc = MAX_LMC;
  while (lmc > 0 && lidsNeeded(topology, lmc) > MAX_UNICAST_LID) lmc--;
  return 2 ** lmc;
}

/** Gives each host at least `lidsPerHost` LIDs, in order, and then each switch one. */
export function assignLids(topology: Topology, lidsPerHost: number): LidPlan {
  const { name, hostCount, nodes } = topology;
  const lmc = Math.ceil(Math.log2(lidsPerHost));
  const remedy = `choose a smaller tree${lmc > 0 ? ', or dmodk or adaptive routing, which need one LID a host' : ''}`;
  if (lmc > MAX_LMC) {
    throw new TransportError(
      'too-large',
      `topology ${name} has ${lidsPerHost} paths to a host and so needs LMC ${lmc}, but InfiniBand allows at most ` +
        `${MAX_LMC}; ${remedy}`,
    );
  }
  if (lidsNeeded(topology, lmc) > MAX_UNICAST_LID) {
    throw new TransportError(
      'too-large',
      `topology ${name} needs ${lidsNeeded(topology, lmc)} LIDs (${hostCount} hosts at LMC ${lmc}), but a subnet has ` +
        `${MAX_UNICAST_LID} unicast LIDs; ${remedy}`,
    );
  }
  const firstSwitchLid = (hostCount + 1) << lmc;
  return { lmc, baseLids: nodes.map(({ id }) => (id < hostCount ? (id + 1) << lmc : firstSwitchLid + id - hostCount)) };
}

/** The length of a table that is indexed by any LID of the plan. */
export function tableLength({ lmc, baseLids }: LidPlan): number {
  return baseLids.reduce((highest, lid) => Math.max(highest, lid), 0) + 2 ** lmc;
}
