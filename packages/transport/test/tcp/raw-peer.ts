// The wire format of docs/verbs.md, written out again with none of the provider's code, for a peer that misbehaves.
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { openDevice } from '@rayfabric/transport';
import { onTestFinished, vi } from 'vitest';

export const TYPE = {
  control: 1,
  goodbye: 2,
  request: 3,
  data: 4,
  response: 5,
  acknowledge: 6,
  notReady: 7,
  absent: 8,
  reject: 9,
};
export const OPCODE = { send: 0, write: 1, read: 2, compareSwap: 3, fetchAdd: 4 };
export const LAST = 1;
export const HEADER_BYTES = 56;

const BYTE_FIELDS = ['type', 'code', 'flags', 'attempt'];
const WORD_FIELDS = ['payloadBytes', 'to', 'from', 'sequence', 'length', 'immediate', 'rkey'];

export function frame(fields, payload = Buffer.alloc(0)) {
  const values = { payloadBytes: payload.length, ...fields };
  const header = Buffer.alloc(HEADER_BYTES);
  for (const [index, name] of BYTE_FIELDS.entries()) header[index] = values[name] ?? 0;
  for (const [index, name] of WORD_FIELDS.entries()) header.writeUInt32LE(values[name] ?? 0, 4 + 4 * index);
  header.writeDoubleLE(values.remoteAddress ?? 0, 32);
  header.writeBigUInt64LE(values.compare ?? 0n, 40);
  header.writeBigUInt64LE(values.operand ?? 0n, 48);
  return Buffer.concat([header, payload]);
}

export const until = (holds) => vi.waitUntil(holds, { timeout: 60_000, interval: 1 });

/** A device that lasts as long as the test. */
export async function openTcp() {
  const device = await openDevice();
  onTestFinished(() => device.close());
  return device;
}

/** A listener on loopback that records whom it accepts and refuses. */
export async function listenOnLoopback(security = {}) {
  const device = await openTcp();
  const [channels, refusals] = [[], []];
  const onChannel = (channel) => channels.push(channel);
  const { address } = await device.listen({ ...security, onChannel, onRefusal: (error) => refusals.push(error) });
  return { device, address, channels, refusals };
}

/** A bare socket to one of this test's listeners, which keeps what it hears. */
export async function rawSocket(address) {
  const socket = connect({ host: '127.0.0.1', port: Number(address.split(':')[1]), noDelay: true });
  onTestFinished(() => void socket.destroy());
  const heard = [];
  const closed = new Promise((resolve) => socket.once('close', resolve));
  // Being cut off is what most of these tests expect.
  socket.on('error', () => {}).on('data', (bytes) => heard.push(bytes));
  await once(socket, 'connect');
  const lines = () => Buffer.concat(heard).toString().split('\n').slice(0, -1);
  return { socket, closed, heard, line: (index) => until(() => lines()[index]) };
}

export const hello = (fields) => JSON.stringify({ rayfabric: 2, protocol: '', tls: false, nonce: '00', ...fields });

/** Passes the handshake, and gives the listener's channel beside the socket. */
export async function rawPeer({ address, channels }, token = '') {
  const peer = await rawSocket(address);
  peer.socket.write(`${hello()}\n`);
  const transcript = `dialler\n${hello()}\n${await peer.line(0)}`;
  peer.socket.write(`${JSON.stringify({ proof: createHmac('sha256', token).update(transcript).digest('hex') })}\n`);
  await peer.line(1);
  peer.heard.length = 0;
  return { ...peer, channel: await until(() => channels.pop()) };
}
