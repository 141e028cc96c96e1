import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Job, JobWatcher } from './job-watcher.js';

export interface Viewer {
  readonly url: string;
  /** Open pages get the last picture, and keep it. */
  close(state: 'finished' | 'stopped'): Promise<void>;
}

const FILES = {
  '': { path: '../page/index.html', type: 'text/html' },
  'style.css': { path: '../page/style.css', type: 'text/css' },
  'page.js': { path: '../dist/page/page.js', type: 'text/javascript' },
};
const HEADERS = { 'cache-control': 'no-store', 'content-security-policy': "default-src 'self'; img-src data:" };
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/i;
const REFRESH_MS = 300;
/** Rests this many times as long as a snapshot took, so that the coordinator keeps most of its thread. */
const REST_FACTOR = 5;
const LAST_DELIVERY_MS = 2000;

/** Serves the live page. Off loopback its address holds a random key, without which nothing is served. */
export async function startViewer(job: Job, address: { host: string; port: number }): Promise<Viewer> {
  const watcher = new JobWatcher(job);
  const pages = new Set<ServerResponse>();
  const local = LOOPBACK.test(address.host);
  const root = local ? '/' : `/${randomBytes(16).toString('base64url')}/`;
  const files = await readFiles(root);

  const server = createServer((request: IncomingMessage, response: ServerResponse) => {
    const file = files.get(request.url?.split('?')[0] ?? '');
    // A web site can point its own name at loopback, but cannot make the browser send ours.
    if (local && !LOOPBACK.test(request.headers.host ?? '')) response.writeHead(403).end();
    else if (file)
      response.writeHead(200, { ...HEADERS, 'content-type': `${file.type}; charset=utf-8` }).end(file.body);
    else if (request.url !== `${root}events`) response.writeHead(404).end();
    else {
      response.writeHead(200, { ...HEADERS, 'content-type': 'text/event-stream' }).flushHeaders();
      pages.add(response.once('close', () => pages.delete(response)));
    }
  });
  await once(server.listen(address.port, address.host.replace(/[[\]]/g, '')), 'listening');

  async function publish(last: boolean): Promise<void> {
    if (pages.size === 0) return;
    const event = `data: ${JSON.stringify(await watcher.snapshot())}\n\n`;
    for (const page of pages) {
      if (last) page.end(event);
      else if (!page.writableNeedDrain) page.write(event);
    }
  }

  const closing = new AbortController();
  const publishing = (async () => {
    while (!closing.signal.aborted) {
      const startedMs = performance.now();
      await publish(false);
      const restMs = Math.max(REFRESH_MS, REST_FACTOR * (performance.now() - startedMs));
      await sleep(restMs, undefined, { signal: closing.signal }).catch(() => {});
    }
  })();

  const host = ['0.0.0.0', '[::]'].includes(address.host) ? hostname() : address.host;
  return {
    url: `http://${host}:${(server.address() as AddressInfo).port}${root}`,
    async close(state) {
      closing.abort();
      await publishing;
      watcher.state = state;
      await publish(true);
      const delivered = Promise.all([...pages].map((page) => once(page, 'close')));
      await Promise.race([delivered, sleep(LAST_DELIVERY_MS, undefined, { ref: false })]);
      server.close().closeAllConnections();
    },
  };
}

async function readFiles(root: string): Promise<Map<string, { type: string; body: Buffer }>> {
  const entries = Object.entries(FILES).map(async ([name, { path, type }]) => {
    return [root + name, { type, body: await readFile(new URL(path, import.meta.url)) }] as const;
  });
  return new Map(await Promise.all(entries));
}
