import { EventEmitter, once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { type WebSocket, WebSocketServer } from 'ws';
import type { Request } from '../protocol.js';
import { Access, NOT_FOUND } from './access.js';
import { type Kind, PageLink, type Source } from './page-link.js';
import { MAX_REQUEST_BYTES, parseRequest } from './requests.js';

export interface Address {
  /** An IPv6 address keeps its brackets. */
  host: string;
  port: number;
}

interface PageEvents {
  request: [request: Exclude<Request, { kind: 'ack' }>, page: PageLink];
  /** A message could not be made. */
  fault: [error: Error];
}

type Route = (response: ServerResponse) => void;

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'self'; img-src data:; frame-ancestors 'none'",
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};
const REFUSAL = 'Use the whole address that rayfabric printed, or a tunnel to it from localhost.\n';
const MAX_PAGES = 64;
const TOO_MANY_PAGES = 503;
const POLICY_VIOLATION = 1008;
/** How long closing waits for pages to take the last picture. */
const LAST_DELIVERY_MS = 1500;

/** Serves the page, and keeps every open copy of it up to date. */
export class PageServer extends EventEmitter<PageEvents> {
  readonly pages = new Set<PageLink>();
  private readonly latest = new Map<Kind, Source>();
  private readonly http = createServer((request, response) => this.serve(request, response));
  private readonly sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_REQUEST_BYTES });
  private readonly access: Access;

  private constructor(
    private readonly host: string,
    /** By name below the page's address. Nothing else is served, so no request names a file. */
    readonly routes: Map<string, Route>,
  ) {
    super();
    this.access = new Access(host);
    this.http.on('upgrade', (request, socket, head) => this.upgrade(request, socket, head));
  }

  static async start({ host, port }: Address): Promise<PageServer> {
    const server = new PageServer(host, await fileRoutes());
    await once(server.http.listen(port, host.replace(/[[\]]/g, '')), 'listening');
    return server;
  }

  get url(): string {
    const host = ['0.0.0.0', '[::]'].includes(this.host) ? hostname() : this.host;
    return `http://${host}:${(this.http.address() as AddressInfo).port}${this.access.root}`;
  }

  /** Offers a message to every page, and to those that open later. */
  publish(kind: Kind, source: Source): void {
    this.latest.set(kind, source);
    for (const page of this.pages) page.offer(kind, source);
  }

  /** Open pages get what was last published, and keep it. */
  async close(): Promise<void> {
    const closed = Promise.all([once(this.http.close(), 'close'), ...[...this.pages].map((page) => page.close())]);
    this.sockets.close();
    await Promise.race([closed, sleep(LAST_DELIVERY_MS, undefined, { ref: false })]);
    for (const socket of this.sockets.clients) socket.terminate();
    this.http.closeAllConnections();
  }

  private serve(request: IncomingMessage, response: ServerResponse): void {
    const name = this.access.resolve(request);
    const route = typeof name === 'string' && this.routes.get(name);
    response.setHeaders(new Headers(HEADERS));
    if (route) route(response);
    else response.writeHead(typeof name === 'number' ? name : NOT_FOUND, { 'content-type': 'text/plain' }).end(REFUSAL);
  }

  private upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    const name = this.access.resolve(request);
    if (name === 'socket' && this.pages.size < MAX_PAGES) {
      this.sockets.handleUpgrade(request, socket, head, (opened) => this.admit(opened));
      return;
    }
    const status = typeof name === 'number' ? name : name === 'socket' ? TOO_MANY_PAGES : NOT_FOUND;
    socket.on('error', () => {});
    socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`, () => socket.destroy());
  }

  private admit(socket: WebSocket): void {
    const page = new PageLink(socket, (error) => this.emit('fault', error));
    this.pages.add(page);
    // ws closes the socket after an error, such as a message that is too long.
    socket.on('error', () => {}).on('close', () => this.pages.delete(page));
    socket.on('message', (data) => {
      if (socket.readyState !== socket.OPEN) return;
      const request = parseRequest(String(data));
      if (!request) socket.close(POLICY_VIOLATION, 'not a request that the page makes');
      else if (request.kind === 'ack') page.acknowledge(request.of);
      else this.emit('request', request, page);
    });
    for (const [kind, source] of this.latest) page.offer(kind, source);
  }
}

async function fileRoutes(): Promise<Map<string, Route>> {
  const sources = new URL('../../page/', import.meta.url);
  const scripts = new URL('../page/', import.meta.url);
  const files = [
    { name: '', url: new URL('index.html', sources), type: 'text/html' },
    { name: 'style.css', url: new URL('style.css', sources), type: 'text/css' },
    ...(await readdir(scripts)).map((name) => ({ name, url: new URL(name, scripts), type: 'text/javascript' })),
  ];
  const routes = files.map(async ({ name, url, type }): Promise<[string, Route]> => {
    const body = await readFile(url);
    return [name, (response) => response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(body)];
  });
  return new Map(await Promise.all(routes));
}
