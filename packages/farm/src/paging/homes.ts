import type { PageRun } from '@rayfabric/tracer';
import murmurhash from 'murmurhash';

/** More would only multiply the connections: this many hold the largest scene in under 1 GiB each. */
export const MAX_HOMES = 64;

export const keyOf = ({ hash, offset }: PageRun): string => `${hash}/${offset}`;

/**
 * Which of these nodes keeps the run for the others, by rendezvous hashing: when one comes or goes, only its own runs
 * change their home. Nodes need not agree, since any home will keep what it is asked for.
 */
export function homeOf(run: PageRun, nodes: Iterable<number>): number | undefined {
  const key = Buffer.from(`${run.hash.slice(0, 8)}${run.offset}`);
  let [home, highest]: [number | undefined, number] = [undefined, -1];
  for (const node of nodes) {
    const weight = murmurhash.v3(key, node);
    if (weight > highest) [home, highest] = [node, weight];
  }
  return home;
}

/** A node needs frames too. */
export const MAX_HOME_SHARE = 2 / 3;
/** Runs do not fall evenly, and some will come from homes that have died. */
const HEADROOM = 1.5;

/** How much of its `spare` memory one of `nodes` gives to being a home, for a scene with this much to page. */
export function homeBytes(pageableBytes: number, spare: number, nodes: number): number {
  if (nodes < 2) return 0;
  return Math.floor(Math.min(MAX_HOME_SHARE * spare, (HEADROOM * pageableBytes) / Math.min(nodes, MAX_HOMES)));
}
