import type { Message, Request } from '../src/protocol.js';

export interface Listener {
  onOpen(): void;
  /** The next message of its kind is asked for once this has finished. */
  onMessage(message: Message, body: Blob): void | Promise<void>;
}

const RECONNECT_MS = 1000;

/** The WebSocket to the command. It comes back after a tunnel has dropped, unless the command has ended. */
export class Connection {
  private socket?: WebSocket;
  private heardMs = performance.now();
  private hasEnded = false;

  constructor(private readonly listener: Listener) {
    this.open();
  }

  /** How long nothing has come from a command that should still be running. */
  get silentSeconds(): number {
    return this.hasEnded ? 0 : (performance.now() - this.heardMs) / 1000;
  }

  send(request: Request): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(request));
  }

  private open(): void {
    const socket = new WebSocket(new URL('socket', location.href).href.replace(/^http/, 'ws'));
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => this.listener.onOpen();
    socket.onmessage = ({ data }) => this.receive(data);
    socket.onclose = () => this.hasEnded || setTimeout(() => this.open(), RECONNECT_MS);
    this.socket = socket;
  }

  private async receive(data: ArrayBuffer): Promise<void> {
    this.heardMs = performance.now();
    const length = new DataView(data).getUint32(0, true);
    const message: Message = JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, length)));
    if (message.kind === 'status') this.hasEnded = message.status.ended;
    try {
      await this.listener.onMessage(message, new Blob([new Uint8Array(data, 4 + length)]));
    } finally {
      this.send({ kind: 'ack', of: message.kind });
    }
  }
}
