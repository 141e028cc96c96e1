import { type Line, unexpected } from './lines.js';

/** One node of a topology file, as written. */
export interface NodeRecord {
  readonly line: Line;
  /** What cables call it. */
  readonly key: string;
  readonly description: string;
  readonly kind: 'switch' | 'adapter' | 'other';
  readonly portCount: number;
  readonly guid?: bigint;
  readonly lid?: number;
  readonly ports: PortRecord[];
}

export interface PortRecord {
  readonly line: Line;
  readonly port: number;
  readonly remoteKey: string;
  readonly remotePort: number;
  /** An adapter port's own addresses. */
  readonly guid?: bigint;
  readonly lid?: number;
  readonly lmc?: number;
  readonly gigabits?: number;
}

const GUID = /^(?:switch|ca|rt)guid\s*=\s*(0x[0-9a-f]+)/i;
const UNUSED = /^(?:(?:vendid|devid|sysimgguid)\s*=|(?:non-)?chassis\b|hostname:)/i;
const NODE = /^(?<type>switch|hca|ca|rt)\s+(?<ports>\d+)\s+"(?<key>[^"]+)"\s*(?:#(?<comment>.*))?$/i;
const PORT_END = String.raw`\[(\d+)\](?:\[ext \d+\])?(?:\(([0-9a-f]+)\))?`;
const PORT = new RegExp(String.raw`^${PORT_END}\s*"([^"]+)"\s*${PORT_END}(?:\s*[a-z]=\d+)*\s*(?:#(.*))?$`, 'i');

/** Gb/s of data on one lane. */
const LANE_GIGABITS: Record<string, number> = {
  SDR: 2,
  DDR: 4,
  QDR: 8,
  FDR10: 10,
  FDR: 13.64,
  EDR: 25,
  HDR: 50,
  NDR: 100,
  XDR: 200,
};

const optionalNumber = (digits: string | undefined): number | undefined => (digits ? Number(digits) : undefined);

/** Reads the output of `ibnetdiscover`, or ibsim's briefer form of it. */
export function parseNodeRecords(lines: readonly Line[]): NodeRecord[] {
  const records: NodeRecord[] = [];
  let guid: bigint | undefined;
  for (const line of lines) {
    const [announced, node, port] = [GUID, NODE, PORT].map((pattern) => pattern.exec(line.text));
    const current = records.at(-1);
    if (announced) {
      guid = BigInt(announced[1]);
    } else if (node?.groups) {
      records.push(nodeRecord(line, node.groups, guid));
      guid = undefined;
    } else if (port && current) {
      current.ports.push(portRecord(line, port));
    } else if (!UNUSED.test(line.text)) {
      throw unexpected(line, `ibnetdiscover's form of a node (Switch 36 "name") or of its port ([1] "peer"[2])`);
    }
  }
  return records;
}

function nodeRecord(line: Line, { type, ports, key, comment = '' }: Record<string, string>, guid?: bigint): NodeRecord {
  const [, description = '', addresses = comment] = /"(.*)"(.*)/.exec(comment) ?? [];
  // Switches that aggregate in the network show their engine as an adapter, but no job can run on it.
  const isAdapter = /^h?ca$/i.test(type) && !/Aggregation Node/i.test(description);
  return {
    line,
    key,
    description: description.trim() || key,
    kind: /^switch$/i.test(type) ? 'switch' : isAdapter ? 'adapter' : 'other',
    portCount: Number(ports),
    guid,
    lid: optionalNumber(/\blid (\d+)/i.exec(addresses)?.[1]),
    ports: [],
  };
}

function portRecord(line: Line, [, port, guid, remoteKey, remotePort, , comment = '']: RegExpExecArray): PortRecord {
  const [, lid, lmc] = /^\s*lid (\d+) lmc (\d+)/i.exec(comment) ?? [];
  const [, lanes, speed = ''] = /\b(\d+)x([a-z]DR(?:10)?)\b[^"]*$/i.exec(comment) ?? [];
  return {
    line,
    port: Number(port),
    remoteKey,
    remotePort: Number(remotePort),
    guid: guid ? BigInt(`0x${guid}`) : undefined,
    lid: optionalNumber(lid),
    lmc: optionalNumber(lmc),
    gigabits: Number(lanes) * LANE_GIGABITS[speed.toUpperCase()] || undefined,
  };
}
