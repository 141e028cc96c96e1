// A connected socket, after its handshake, as a source of bytes.
import { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { formatAddress } from './address.js';

/** The bytes last only for the call. */
type Reader = (bytes: Uint8Array, length: number) => void;

export interface Stream {
  readonly socket: Socket;
  readonly localAddress: string;
  readonly remoteAddress: string;
  readonly encrypted: boolean;
  /** Call it before returning to the event loop. */
  read(reader: Reader): void;
}

/** Every socket of a thread reads into this. It is small enough to stay in the processor's cache. */
const readBuffer = new Uint8Array(256 * 1024);

function addressesOf(socket: Socket): Pick<Stream, 'localAddress' | 'remoteAddress'> {
  return {
    localAddress: formatAddress(socket.localAddress ?? '', socket.localPort ?? 0),
    remoteAddress: formatAddress(socket.remoteAddress ?? '', socket.remotePort ?? 0),
  };
}

/**
 * Reading into one buffer, rather than a new one each time, needs `onread`, which Node takes only as a socket is made
 * and never for an accepted one. So a new socket takes over the handle. `unread` is what the old one had read ahead.
 */
export function plainStream(old: Socket, unread: Uint8Array): Stream {
  const addresses = addressesOf(old);
  const owner = old as Socket & { _handle: unknown };
  const handle = owner._handle;
  owner._handle = null;
  old.destroy();

  let deliver: Reader;
  const callback = (length: number): boolean => {
    deliver(readBuffer, length);
    return true;
  };
  const options = { handle, onread: { buffer: readBuffer, callback }, allowHalfOpen: false };
  const socket = new Socket(options).setNoDelay(true);
  return {
    ...addresses,
    socket,
    encrypted: false,
    read(reader) {
      deliver = reader;
      reader(unread, unread.length);
      socket.resume();
    },
  };
}

export function encryptedStream(socket: TLSSocket): Stream {
  return {
    ...addressesOf(socket),
    socket,
    encrypted: true,
    read: (reader) => socket.on('data', (bytes: Buffer) => reader(bytes, bytes.length)),
  };
}
