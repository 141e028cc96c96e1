import type { NodeStatistics } from '@rayfabric/farm';
import { nodeColor } from './node-color.js';
import type { LogEntry, NodeRow, Status } from './protocol.js';
import type { PageLink } from './server/page-link.js';
import type { PageServer } from './server/page-server.js';

export interface NodeInfo {
  id: number;
  name: string;
  threads: number;
}

/** How a command ended. */
export interface Ending {
  phase: 'finished' | 'stopped' | 'failed';
  outcome?: string;
}

/** What `view` and `--watch` each add to the status. */
export type Report = Pick<Status, 'summary' | 'phase' | 'fraction' | 'job' | 'view'> & {
  /** By node id, in any unit. */
  work: ReadonlyMap<number, number>;
};

/** The status is also the sign that the command is alive, so it goes out even if nothing has changed. */
const STATUS_MS = 250;
const MAX_LOG_ENTRIES = 200;

/** The part of the page that `view` and `--watch` share: the status, the nodes and the log. */
export class Dashboard {
  readonly entries: LogEntry[] = [];
  /** By node id. */
  statistics: () => readonly Pick<NodeStatistics, 'samples' | 'gpus'>[] = () => [];
  private readonly nodes = new Map<number, NodeInfo & { connected: boolean }>();
  private readonly startedMs = performance.now();
  private readonly timer = setInterval(() => this.publish(), STATUS_MS).unref();
  private ending?: Ending;

  constructor(
    private readonly server: PageServer,
    private readonly heading: Pick<Status, 'title' | 'simulated'>,
    private readonly report: (page?: PageLink) => Report,
  ) {
    server.on('fault', (error) => this.log('warning', `A picture could not be sent: ${error.message}`));
  }

  get seconds(): number {
    return (performance.now() - this.startedMs) / 1000;
  }

  log(kind: LogEntry['kind'], text: string): void {
    const { entries } = this;
    entries.push({ id: (entries.at(-1)?.id ?? -1) + 1, seconds: this.seconds, kind, text });
    if (entries.length > MAX_LOG_ENTRIES) entries.shift();
    this.server.publish('log', () => ({ message: { kind: 'log', entries } }));
  }

  nodeJoined({ id, name, threads }: NodeInfo): void {
    const known = this.nodes.get(id);
    if (known?.connected) return;
    // Workers are named after their hosts, and a host may run several.
    const isTaken = [...this.nodes.values()].some((other) => other.name === name);
    const node = { id, name: known?.name ?? (isTaken ? `${name} (node ${id})` : name), threads, connected: true };
    this.nodes.set(id, node);
    this.log('join', `${node.name} ${known ? 'rejoined' : 'joined'}`);
  }

  nodeLeft(id: number, reason: string): void {
    const node = this.nodes.get(id);
    if (!node?.connected) return;
    node.connected = false;
    this.log('failure', `${node.name} left (${reason}); its work goes to the others`);
  }

  status(page?: PageLink): Status {
    const { work, ...report } = this.report(page);
    const total = [...work.values()].reduce((sum, amount) => sum + amount, 0);
    const statistics = this.statistics();
    const nodes = [...this.nodes.values()].map((node): NodeRow => {
      const color = `rgb(${nodeColor(node.id)})`;
      const share = (work.get(node.id) ?? 0) / (total || 1);
      const { samples = 0, gpus = [] } = statistics[node.id] ?? {};
      const shares = gpus.map((gpu) => ({ name: gpu.name, share: (share * gpu.samples) / (samples || 1) }));
      return { ...node, color, share, gpus: shares };
    });
    const isStalled = report.phase === 'rendering' && !nodes.some((node) => node.connected);
    return {
      ...this.heading,
      ...report,
      phase: isStalled ? 'waiting' : report.phase,
      ...this.ending,
      ended: this.ending !== undefined,
      nodes: nodes.sort((a, b) => a.id - b.id),
    };
  }

  publish(): void {
    this.server.publish('status', (page) => ({ message: { kind: 'status', status: this.status(page) } }));
  }

  end(ending: Ending): void {
    clearInterval(this.timer);
    this.ending = ending;
    this.publish();
  }
}
