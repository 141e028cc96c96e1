import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/i;

export const FORBIDDEN = 403;
export const NOT_FOUND = 404;

/** Who may use the page. On loopback, this machine's users; elsewhere, whoever has the random key in its address. */
export class Access {
  /** The path of the page, which ends in a slash. */
  readonly root: string;
  private readonly onLoopback: boolean;

  constructor(listeningHost: string) {
    this.onLoopback = LOOPBACK.test(listeningHost);
    this.root = this.onLoopback ? '/' : `/${randomBytes(16).toString('base64url')}/`;
  }

  /** The name that a request asks for below the root, or the status with which it is refused. */
  resolve({ url = '', headers: { host = '', origin } }: IncomingMessage): string | number {
    // A web site can point its own name at loopback, but cannot make the browser send ours. A tunnel changes the port.
    if (this.onLoopback && !LOOPBACK.test(host)) return FORBIDDEN;
    // Browsers let any site open a WebSocket to any host, but they do say which site it is.
    if (origin !== undefined && origin.replace(/^https?:\/\//, '') !== host) return FORBIDDEN;
    const [path] = url.split('?');
    const [given, root] = [Buffer.from(path.slice(0, this.root.length)), Buffer.from(this.root)];
    return given.length === root.length && timingSafeEqual(given, root) ? path.slice(root.length) : NOT_FOUND;
  }
}
