// Two ends prove to each other that they hold the same token, which never crosses the wire. Each step is a line of JSON:
//
//   dialler   hello      {rayfabric, protocol, tls, nonce}
//   listener  hello      the same
//   dialler   {proof}    an HMAC, under the token, of both hellos
//   listener  {proof}    only after the dialler's was right, so a stranger gets nothing to guess against; or {}
//
// If either hello asks for it, TLS follows, with a key drawn from the token and both hellos.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import { TransportError, violation } from '../../errors.js';
import type { SecurityOptions } from '../../verbs/connection-manager.js';
import { isLoopback } from './address.js';
import { LineReader } from './line-reader.js';
import { encryptedStream, plainStream, type Stream } from './stream.js';

/** Of this handshake and of the frames after it. */
const WIRE_VERSION = 2;
const NONCE_BYTES = 16;

export type Role = 'dialler' | 'listener';

/** Destroying the socket with an error aborts it. */
export async function shakeHands(socket: Socket, role: Role, options: SecurityOptions): Promise<Stream> {
  const lines = new LineReader(socket);
  const say = (message: object): string => {
    const line = JSON.stringify(message);
    socket.write(`${line}\n`);
    return line;
  };
  const { token = '', protocol = '' } = options;
  const tls = options.tls ?? (token !== '' && !isLoopback(socket.remoteAddress ?? ''));
  const hello = { rayfabric: WIRE_VERSION, protocol, tls, nonce: randomBytes(NONCE_BYTES).toString('hex') };

  const first = role === 'dialler' ? say(hello) : await lines.next();
  // Whatever is not ours gets no answer.
  if (role === 'listener') parseHello(first);
  const second = role === 'dialler' ? await lines.next() : say(hello);
  const theirs = parseHello(role === 'dialler' ? second : first);
  checkVersions(theirs, protocol);

  const derive = (purpose: string): Buffer =>
    createHmac('sha256', token).update(`${purpose}\n${first}\n${second}`).digest();
  const prove = (): string => say({ proof: derive(role).toString('hex') });
  if (role === 'dialler') prove();
  if (!isProof(await lines.next(), derive(role === 'dialler' ? 'listener' : 'dialler'))) {
    if (role === 'listener') say({});
    throw new TransportError('wrong-token', 'the two ends do not have the same token');
  }
  if (!tls && theirs.tls !== true) {
    if (role === 'listener') prove();
    return plainStream(socket, lines.stop());
  }
  const { encrypt } = await import('./encryption.js');
  if (role === 'listener') prove();
  lines.stop();
  return encryptedStream(await encrypt(socket, role, derive('tls')));
}

function parse(line: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(line));
  } catch {
    throw violation('something other than a rayfabric handshake');
  }
}

function parseHello(line: string): Record<string, unknown> {
  const hello = parse(line);
  if (typeof hello.rayfabric !== 'number') throw violation('something other than a rayfabric handshake');
  return hello;
}

function checkVersions(theirs: Record<string, unknown>, protocol: string): void {
  if (theirs.rayfabric === WIRE_VERSION && theirs.protocol === protocol) return;
  const describe = (name: unknown, wire: unknown): string => `${JSON.stringify(name)} on wire version ${wire}`;
  const versions = `the peer speaks ${describe(theirs.protocol, theirs.rayfabric)}, and this end ${describe(protocol, WIRE_VERSION)}`;
  throw new TransportError('wrong-version', `${versions}; use the same release and transport on both`);
}

function isProof(line: string, expected: Buffer): boolean {
  const { proof } = parse(line);
  const given = Buffer.from(typeof proof === 'string' ? proof : '', 'hex');
  return given.length === expected.length && timingSafeEqual(given, expected);
}
