import type { ServerResponse } from 'node:http';
import type { Phase } from '../protocol.js';
import type { JobWatcher } from './job-watcher.js';

const REFRESH_MS = 500;
const STATES: Record<Phase, string> = {
  loading: 'loading',
  waiting: 'rendering',
  rendering: 'rendering',
  denoising: 'rendering',
  saving: 'rendering',
  finished: 'finished',
  stopped: 'stopped',
  failed: 'stopped',
};

/** The `events` route: the job's state as server-sent events, for scripts. Its fields may be added to, not changed. */
export class EventStream {
  private readonly readers = new Set<ServerResponse>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly watcher: JobWatcher) {}

  add(response: ServerResponse): void {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    this.readers.add(response.once('close', () => this.readers.delete(response)));
    this.timer ??= setInterval(() => this.send(false), REFRESH_MS).unref();
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    await this.send(true);
  }

  private async send(isLast: boolean): Promise<void> {
    const readers = [...this.readers].filter((reader) => isLast || !reader.writableNeedDrain);
    if (readers.length === 0) return;
    const event = `data: ${JSON.stringify(await this.describe())}\n\n`;
    for (const reader of readers) {
      if (isLast) reader.end(event);
      else if (!reader.writableEnded) reader.write(event);
    }
  }

  private async describe(): Promise<object> {
    const picture = await this.picture();
    const { dashboard, progress } = this.watcher;
    const { job, nodes, ...status } = dashboard.status();
    return {
      ...status,
      ...job,
      state: STATES[status.phase],
      nodes: nodes.map((node) => {
        const work = progress.nodes.get(node.id);
        const samplesPerSecond = work && node.connected ? work.meter.rate(dashboard.seconds) : 0;
        return { ...node, tiles: work?.tiles ?? 0, samplesPerSecond };
      }),
      events: dashboard.entries,
      picture,
    };
  }

  private async picture(): Promise<object | undefined> {
    if (!this.watcher.snapshot) return undefined;
    const { frame, image, owners } = this.watcher.snapshot();
    const dataUrl = (format: string, bytes: Buffer): string =>
      `data:image/${format};base64,${bytes.toString('base64')}`;
    return {
      width: frame.width,
      height: frame.height,
      image: image.hasAlpha ? dataUrl('png', await image.png()) : dataUrl('jpeg', await image.lossy('refining')),
      owners: dataUrl('png', await owners.png()),
    };
  }
}
