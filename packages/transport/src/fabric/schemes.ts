/** What a scheme knows when it fills in one entry of one switch's forwarding table. */
export interface TableEntry {
  /** The destination host, and which of its `paths` LIDs the entry is for. */
  readonly destination: number;
  readonly offset: number;
  readonly paths: number;
  /** How many ports lead towards the destination, on equally short paths that cannot deadlock. */
  readonly choices: number;
  /** How many ways the switches below have chosen between: on an m-port n-tree 1 at a leaf, then m/2, (m/2)²... */
  readonly stride: number;
}

export interface RoutingScheme {
  /** Whether each host gets a LID for every path to it, so that the sender chooses the path. */
  readonly multipleLids: boolean;
  /** Whether switches choose among the ports packet by packet, leaving the table for what must stay in order. */
  readonly adaptive: boolean;
  /** Which of the `choices` the table holds, from 0. */
  choose(entry: TableEntry): number;
}

/** Each tier reads its own digit of the number, so consecutive numbers spread over every path before one repeats. */
const digitOf = (number: number, { stride, choices }: TableEntry): number => Math.floor(number / stride) % choices;

const byDestination = (entry: TableEntry): number => digitOf(entry.destination, entry);

/** The offset's digits come first. The destination's settle the choices for which there were too few LIDs. */
const byOffset = (entry: TableEntry): number => digitOf(entry.offset + entry.paths * entry.destination, entry);

export const SCHEMES = {
  mlid: { multipleLids: true, adaptive: false, choose: byOffset },
  dmodk: { multipleLids: false, adaptive: false, choose: byDestination },
  adaptive: { multipleLids: false, adaptive: true, choose: byDestination },
} as const satisfies Record<string, RoutingScheme>;

export type RoutingName = keyof typeof SCHEMES;

export const ROUTINGS = Object.keys(SCHEMES) as readonly RoutingName[];
