import { TransportError } from '../errors.js';
import { checkInteger } from '../verbs/checks.js';
import { MAX_LMC } from './lids.js';
import { type Random, seededRandom } from './network/random.js';
import type { Topology } from './topology.js';

/** Who sends to whom, among the first hosts of a topology. */
export interface TrafficPattern {
  /** How many flows go from one host to another. It is 1 for every pair of `all-to-all`. */
  flows(source: number, destination: number): number;
  /** Where a host sends its `nth` message, or undefined if it sends none. */
  destination(source: number, nth: number): number | undefined;
}

/** The host that `hot-spot`, `all-to-one` and `one-to-all` single out. A render farm has its coordinator there. */
const HOT_HOST = 0;
const HOT_SHARE = 0.1;

const anotherHost = (hosts: number, source: number, nth: number): number => (source + 1 + (nth % (hosts - 1))) % hosts;

/** Each host visits the others in turn, as a collective does. */
const allToAll = (hosts: number): TrafficPattern => ({
  flows: (source, destination) => Number(source !== destination),
  destination: (source, nth) => anotherHost(hosts, source, nth),
});

const uniform = (hosts: number, random: Random): TrafficPattern => ({
  ...allToAll(hosts),
  destination: (source) => anotherHost(hosts, source, Math.floor(random() * (hosts - 1))),
});

/** A tenth of each other host's messages go to the hot one, and the rest anywhere. */
function hotSpot(hosts: number, random: Random): TrafficPattern {
  const rest = uniform(hosts, random);
  return {
    flows(source, destination) {
      if (source === HOT_HOST) return rest.flows(source, destination);
      const hot = destination === HOT_HOST ? HOT_SHARE * (hosts - 1) : 0;
      return hot + (1 - HOT_SHARE) * rest.flows(source, destination);
    },
    destination: (source, nth) =>
      source !== HOT_HOST && random() < HOT_SHARE ? HOT_HOST : rest.destination(source, nth),
  };
}

/** Sattolo's shuffle, which leaves no host sending to itself. */
function permutation(hosts: number, random: Random): TrafficPattern {
  const partners = Array.from({ length: hosts }, (_, host) => host);
  for (let last = hosts - 1; last > 0; last--) {
    const other = Math.floor(random() * last);
    [partners[last], partners[other]] = [partners[other], partners[last]];
  }
  return {
    flows: (source, destination) => Number(partners[source] === destination),
    destination: (source) => partners[source],
  };
}

const allToOne = (): TrafficPattern => ({
  flows: (source, destination) => Number(source !== HOT_HOST && destination === HOT_HOST),
  destination: (source) => (source === HOT_HOST ? undefined : HOT_HOST),
});

const oneToAll = (hosts: number): TrafficPattern => ({
  flows: (source, destination) => Number(source === HOT_HOST && destination !== HOT_HOST),
  destination: (source, nth) => (source === HOT_HOST ? anotherHost(hosts, source, nth) : undefined),
});

const MAKERS = {
  'all-to-all': allToAll,
  uniform,
  'hot-spot': hotSpot,
  permutation,
  'all-to-one': allToOne,
  'one-to-all': oneToAll,
} as const satisfies Record<string, (hosts: number, random: Random) => TrafficPattern>;

export type PatternName = keyof typeof MAKERS;

export const PATTERNS = Object.keys(MAKERS) as readonly PatternName[];

export interface PatternOptions {
  readonly pattern: PatternName;
  /** How many of the topology's hosts take part. Default: all. */
  readonly hosts?: number;
  /** Decides the permutation and every other random choice. Default 1. */
  readonly seed?: number;
  /** Queues to each peer, used in turn, each on its own path where the routing has several. Default 1. */
  readonly queues?: number;
}

export function makePattern(
  { hostCount }: Topology,
  { pattern, hosts = hostCount, seed = 1, queues = 1 }: PatternOptions,
): TrafficPattern {
  if (!PATTERNS.includes(pattern)) {
    throw new TransportError('invalid-option', `unknown pattern "${pattern}"; choose ${PATTERNS.join(', ')}`);
  }
  if (!Number.isInteger(hosts) || hosts < 2 || hosts > hostCount) {
    throw new TransportError(
      'invalid-option',
      `traffic needs at least 2 of the topology's ${hostCount} hosts, not ${hosts}`,
    );
  }
  checkInteger('queues', queues, 1, 2 ** MAX_LMC);
  return MAKERS[pattern](hosts, seededRandom(seed));
}
