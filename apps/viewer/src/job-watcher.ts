import type { Farm } from '@rayfabric/farm';
import type { Film, Frame } from '@rayfabric/film';
import { nodeColor } from './node-color.js';
import { Preview } from './preview.js';
import type { EventView, NodeView, Snapshot } from './snapshot.js';

export interface Job extends Pick<Snapshot, 'title' | 'summary'> {
  farm: Farm;
  develop(frame: Frame): Film;
}

const KEPT_EVENTS = 200;
/** Throughput is a moving average that forgets with this time constant: tiles arrive too unevenly for a shorter one. */
const RATE_SECONDS = 4;

/** Follows a farm's events, and tells the state of its oldest unfinished frame. */
export class JobWatcher {
  state: Snapshot['state'] = 'loading';
  private readonly startedMs = performance.now();
  private readonly events: EventView[] = [];
  private readonly rates = new Map<number, { since: number; at: number; samples: number }>();
  private readonly frames = new Map<number, { preview: Preview; fraction: number }>();

  constructor(private readonly job: Job) {
    const { farm } = job;
    for (const node of farm.statistics().nodes) if (node.connected) this.log('join', `${node.name} joined`);
    farm.on('join', ({ node, rejoined }) => this.log('join', `${node.name} ${rejoined ? 'rejoined' : 'joined'}`));
    farm.on('leave', ({ node, reason, leases }) =>
      this.log('failure', `${node.name} left (${reason}); ${leases} tiles go to others`),
    );
    farm.on('waiting', ({ timeoutMs }) => this.log('failure', `No workers; waiting up to ${timeoutMs / 1000} s`));
    farm.on('warning', (message) => this.log('failure', message));
    farm.on('frame', ({ frameId, frame, resumedTiles, doneSamples, totalSamples }) => {
      this.state = 'rendering';
      this.frames.set(frameId, { preview: new Preview(frame), fraction: doneSamples / totalSamples });
      if (resumedTiles > 0) this.log('note', `Resumed ${resumedTiles} tiles from the checkpoint`);
    });
    farm.on('tile', ({ frameId, nodeId, rect, sampleStart, sampleEnd, doneSamples, totalSamples }) => {
      this.countSamples(nodeId, rect.width * rect.height * (sampleEnd - sampleStart));
      const watched = this.frames.get(frameId);
      if (!watched) return;
      watched.preview.update(rect, nodeId);
      watched.fraction = doneSamples / totalSamples;
      for (const [id, { fraction }] of this.frames) if (id < frameId && fraction === 1) this.frames.delete(id);
    });
  }

  async snapshot(): Promise<Snapshot> {
    const { title, summary, farm, develop } = this.job;
    const { nodes, transport } = farm.statistics();
    const [shown] = this.frames.values();
    return {
      title,
      summary,
      state: this.state,
      simulated: transport.name === 'sim',
      fraction: shown?.fraction ?? 0,
      elapsedSeconds: this.seconds(),
      samplesPerPixel: shown?.preview.fewestSamples() ?? 0,
      nodes: nodes.map(({ id, name, threads, connected, tiles }): NodeView => {
        const color = `rgb(${nodeColor(id).map((value) => Math.round(255 * value))})`;
        return { id, name, color, threads, connected, tiles, samplesPerSecond: connected ? this.rateOf(id) : 0 };
      }),
      events: [...this.events],
      picture: await shown?.preview.encode(develop),
    };
  }

  private seconds(): number {
    return (performance.now() - this.startedMs) / 1000;
  }

  private log(kind: EventView['kind'], text: string): void {
    this.events.push({ seconds: this.seconds(), kind, text });
    if (this.events.length > KEPT_EVENTS) this.events.shift();
  }

  private countSamples(nodeId: number, samples: number): void {
    const at = this.seconds();
    const old = this.rates.get(nodeId);
    // The first tile only starts the clock, as the time that it took is not known.
    if (!old) this.rates.set(nodeId, { since: at, at, samples: 0 });
    else
      this.rates.set(nodeId, {
        since: old.since,
        at,
        samples: samples + old.samples * Math.exp((old.at - at) / RATE_SECONDS),
      });
  }

  private rateOf(nodeId: number): number {
    const rate = this.rates.get(nodeId);
    if (!rate || rate.samples === 0) return 0;
    const now = this.seconds();
    const weightedSeconds = RATE_SECONDS * (1 - Math.exp((rate.since - now) / RATE_SECONDS));
    return (rate.samples * Math.exp((rate.at - now) / RATE_SECONDS)) / weightedSeconds;
  }
}
