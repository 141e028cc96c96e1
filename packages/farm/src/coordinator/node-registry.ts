import type { Endpoint } from '@rayfabric/transport';
import type { EngineInfo, FarmStatistics, NodeInfo } from '../api.js';
import type { NodePaging } from '../protocol.js';
import type { EngineId } from '../scheduler/state.js';
import type { WorkerLink } from './worker-link.js';

export interface NodeIdentity {
  instance: string;
  name: string;
  engines: readonly EngineInfo[];
}

export interface EngineRecord extends EngineId {
  readonly info: EngineInfo;
  samples: number;
  /** When it last finished a share of a display frame. */
  lastDrawnMs?: number;
}

export interface NodeRecord {
  info: NodeInfo;
  engines: EngineRecord[];
  link: WorkerLink | undefined;
  joins: number;
  tiles: number;
  busySeconds: number;
  /** Over its connections that have ended. */
  past: NodeTraffic;
}

export interface NodeTraffic {
  bytesSent: number;
  bytesReceived: number;
  rnrNaks: number;
  retransmittedBytes: number;
}

/** Every node that has joined or been expected, and what it has done. */
export class NodeRegistry {
  /** By id. */
  readonly nodes: NodeRecord[] = [];
  connectedEngines = 0;
  /** What nodes had reported when their connections ended. */
  private readonly pastPaging: NodePaging[] = [];
  private readonly byInstance = new Map<string, NodeRecord>();
  private readonly maxNodes: number;

  constructor(expected: readonly NodeIdentity[], maxNodes = Number.POSITIVE_INFINITY) {
    this.maxNodes = maxNodes;
    for (const node of expected) this.register(node);
  }

  /** Finds the node, or gives it the next id if there is room for it. */
  register({ instance, name, engines }: NodeIdentity): NodeRecord | undefined {
    let node = this.byInstance.get(instance);
    if (!node && this.nodes.length < this.maxNodes) {
      const past = { bytesSent: 0, bytesReceived: 0, rnrNaks: 0, retransmittedBytes: 0 };
      const info = { id: this.nodes.length, name, threads: 0 };
      node = { info, engines: [], link: undefined, joins: 0, tiles: 0, busySeconds: 0, past };
      this.nodes.push(node);
      this.byInstance.set(instance, node);
    }
    // A node that was only expected may turn out to have other engines.
    if (node?.joins === 0) {
      const nodeId = node.info.id;
      node.engines = engines.map((info, index) => ({ nodeId, index, info, samples: 0 }));
      node.info.threads = engines.reduce((sum, { kind, threads }) => sum + (kind === 'cpu' ? threads : 0), 0);
    }
    return node;
  }

  /** Whether this many nodes, and all that were expected, have joined at least once. */
  haveAllJoined(total: number): boolean {
    return this.nodes.length >= total && this.nodes.every((node) => node.joins > 0);
  }

  connect(node: NodeRecord, link: WorkerLink): void {
    node.link = link;
    node.joins++;
    this.connectedEngines += node.engines.length;
  }

  disconnect(node: NodeRecord): void {
    node.past = trafficOf(node);
    if (node.link?.reported.paging) this.pastPaging.push(node.link.reported.paging);
    node.link = undefined;
    this.connectedEngines -= node.engines.length;
  }

  /** What nodes have reported: those that are connected by their ids, and connections that have ended by negative ones. */
  paging(): Map<number, NodePaging> {
    const reports = new Map(this.pastPaging.map((report, index) => [-1 - index, report]));
    for (const { info, link } of this.nodes) if (link?.reported.paging) reports.set(info.id, link.reported.paging);
    return reports;
  }

  statistics(endpoint: Endpoint): FarmStatistics {
    const { rnrNaks, retransmittedBytes, bufferBytes } = endpoint.counters();
    const transport = { name: endpoint.device.provider, rnrNaks, retransmittedBytes, bufferBytes };
    const nodes = this.nodes.map((node) => {
      const { info, link, tiles, busySeconds } = node;
      const engines = node.engines.map(({ info, samples }) => ({ ...info, samples }));
      const samples = engines.reduce((sum, engine) => sum + engine.samples, 0);
      const gpus = engines.filter(({ kind }) => kind === 'gpu').map(({ name, samples }) => ({ name, samples }));
      const { bytesSent, bytesReceived, ...trouble } = trafficOf(node);
      transport.rnrNaks += trouble.rnrNaks;
      transport.retransmittedBytes += trouble.retransmittedBytes;
      return {
        ...info,
        connected: link !== undefined,
        tiles,
        samples,
        engines,
        gpus,
        busySeconds,
        bytesSent,
        bytesReceived,
      };
    });
    return { nodes, transport };
  }
}

function trafficOf({ past, link }: NodeRecord): NodeTraffic {
  if (!link) return past;
  const { reported } = link;
  const seenHere = link.connection.counters();
  return {
    bytesSent: past.bytesSent + seenHere.bytesReceived + reported.peerBytesSent,
    bytesReceived: past.bytesReceived + seenHere.bytesSent + reported.peerBytesReceived,
    rnrNaks: past.rnrNaks + reported.rnrNaks,
    retransmittedBytes: past.retransmittedBytes + reported.retransmittedBytes,
  };
}

export const describeNode = ({ id, name }: NodeInfo): string => `node ${id} (${name})`;
