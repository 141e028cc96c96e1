import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { CONFORMANCE_CHECKS } from '@rayfabric/transport/conformance';
import { expect, onTestFinished, test, vi } from 'vitest';
import { hello, listenOnLoopback, openTcp, rawPeer, rawSocket, until } from './raw-peer.js';

const token = 'correct horse battery staple';
const SECRET = 'a message that only the peer may read';

async function bareServer(onSocket) {
  const server = createServer((socket) => {
    onTestFinished(() => void socket.destroy());
    onSocket(socket.on('error', () => {}));
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

/** Stands between a dialler and a listener. It keeps what passes, and `alter` may change what the dialler sends. */
async function relayTo(target, alter = (bytes) => bytes) {
  const [there, back] = [[], []];
  const address = await bareServer((near) => {
    const far = connect(Number(target.split(':')[1]), '127.0.0.1').on('error', () => {});
    near.on('data', (bytes) => there.push(bytes) && far.write(alter(bytes))).on('close', () => far.destroy());
    far.on('data', (bytes) => back.push(bytes)).pipe(near);
  });
  return { address, there, seen: () => Buffer.concat([...there, ...back]) };
}

test.each([
  { dialler: undefined, listener: undefined, encrypted: false },
  { dialler: true, listener: undefined, encrypted: true },
  { dialler: false, listener: true, encrypted: true },
])('the token never crosses the wire, and messages do unless either end asks for TLS: %o', async (tls) => {
  const listener = await listenOnLoopback({ token, tls: tls.listener });
  const relay = await relayTo(listener.address);
  const dialled = await (await openTcp()).dial(relay.address, { token, tls: tls.dialler });
  dialled.send(SECRET);
  const accepted = await until(() => listener.channels[0]);
  expect(await accepted.receive()).toBe(SECRET);
  expect([dialled.encrypted, accepted.encrypted]).toEqual([tls.encrypted, tls.encrypted]);
  expect(relay.seen().includes(SECRET)).toBe(!tls.encrypted);
  for (const encoding of ['utf8', 'hex', 'base64url']) {
    expect(relay.seen().includes(Buffer.from(token).toString(encoding))).toBe(false);
  }
});

test('queue pairs work under TLS', async () => {
  for (const check of CONFORMANCE_CHECKS.filter(({ name }) => /^(rdma|send and receive|teardown)/.test(name))) {
    const devices = [await openTcp(), await openTcp()];
    const [dial, listen] = [devices[0].dial.bind(devices[0]), devices[1].listen.bind(devices[1])];
    devices[0].dial = (address) => dial(address, { token, tls: true });
    devices[1].listen = (options) => listen({ ...options, token });
    expect(await check.run(...devices)).toEqual({});
  }
});

test('a byte changed under TLS ends the connection, and delivers nothing', async () => {
  const listener = await listenOnLoopback({ token, tls: true });
  let tampering = false;
  const relay = await relayTo(listener.address, (bytes) =>
    tampering ? bytes.map((byte, at) => (at === 70 ? ~byte : byte)) : bytes,
  );
  const dialled = await (await openTcp()).dial(relay.address, { token });
  const accepted = await until(() => listener.channels[0]);
  tampering = true;
  dialled.send(SECRET);
  await expect(accepted.receive()).rejects.toMatchObject({ code: 'connection-lost' });
});

test('a request for TLS cannot be removed on the way', async () => {
  const listener = await listenOnLoopback({ token });
  const relay = await relayTo(listener.address, (bytes) => String(bytes).replace('"tls":true', '"tls":false'));
  await expect((await openTcp()).dial(relay.address, { token, tls: true })).rejects.toMatchObject({
    code: 'wrong-token',
  });
  expect(listener.channels).toEqual([]);
});

test('a recorded handshake does not work twice, and earns no proof to guess against', async () => {
  const listener = await listenOnLoopback({ token });
  const relay = await relayTo(listener.address);
  await (await openTcp()).dial(relay.address, { token });
  const replay = await rawSocket(listener.address);
  replay.socket.write(Buffer.concat(relay.there));
  expect(await replay.line(1)).toBe('{}');
  await replay.closed;
  expect(listener.refusals).toMatchObject([{ code: 'wrong-token' }]);
  expect(listener.channels).toHaveLength(1);
});

test("a listener without the token cannot pass by echoing the dialler's proof", async () => {
  const address = await bareServer((socket) => socket.pipe(socket));
  await expect((await openTcp()).dial(address, { token })).rejects.toMatchObject({
    code: 'wrong-token',
    message: `${address}: the two ends do not have the same token`,
  });
});

test('another wire version is refused, and both ends learn both versions', async () => {
  const message = expect.stringMatching(/wire version 3, and this end "" on wire version 2; use the same release/);
  const listener = await listenOnLoopback();
  const newer = await rawSocket(listener.address);
  newer.socket.write(`${hello({ rayfabric: 3 })}\n`);
  expect(JSON.parse(await newer.line(0)).rayfabric).toBe(2);
  await newer.closed;
  expect(listener.refusals).toMatchObject([{ code: 'wrong-version', message }]);

  const address = await bareServer((socket) => socket.write(`${hello({ rayfabric: 3 })}\n`));
  await expect((await openTcp()).dial(address)).rejects.toMatchObject({ code: 'wrong-version', message });
});

test.each([
  ['a web request', 'GET / HTTP/1.1\r\nHost: localhost\r\n\r\n'],
  ['other JSON', 'null\n'],
  ['noise', randomBytes(100_000)],
  ['an endless line', 'x'.repeat(2000)],
])('%s gets no answer, and the listener carries on', async (_, garbage) => {
  const listener = await listenOnLoopback({ token });
  const stranger = await rawSocket(listener.address);
  stranger.socket.write(garbage);
  await stranger.closed;
  expect(stranger.heard).toEqual([]);
  expect(listener.refusals).toMatchObject([{ code: 'protocol-violation' }]);
  expect((await rawPeer(listener, token)).channel.encrypted).toBe(false);
});

test('silent connections keep nobody out, and are dropped after ten seconds', async () => {
  const listener = await listenOnLoopback({ token });
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const silent = [];
  while (silent.length < 100) silent.push(await rawSocket(listener.address));
  const dialled = await (await openTcp()).dial(listener.address, { token });
  vi.advanceTimersByTime(9999);
  expect(listener.refusals).toEqual([]);
  vi.advanceTimersByTime(1);
  await Promise.all(silent.map(({ closed }) => closed));
  expect(listener.refusals.map(({ code }) => code)).toEqual(silent.map(() => 'timed-out'));
  dialled.send(SECRET);
  expect(await listener.channels[0].receive()).toBe(SECRET);
});

test('a dial to a silent server times out or is aborted, and to another kind is refused', async () => {
  const device = await openTcp();
  const aborting = new AbortController();
  const aborted = device.dial(await bareServer(() => aborting.abort()), aborting);
  await expect(aborted).rejects.toMatchObject({ name: 'AbortError' });
  await expect(device.dial(await bareServer(() => {}), { timeoutMs: 20 })).rejects.toMatchObject({ code: 'timed-out' });
  await expect(device.dial(await bareServer((socket) => socket.write('SSH-2.0-OpenSSH\r\n')))).rejects.toMatchObject({
    code: 'protocol-violation',
    message: expect.stringContaining('something other than a rayfabric handshake'),
  });
});

test('the default is loopback, and TLS or any other address needs a token', async () => {
  const { device, address } = await listenOnLoopback();
  expect(address).toMatch(/^127\.0\.0\.1:/);
  for (const options of [{ tls: true }, { address: '0.0.0.0:0' }]) {
    const refusal = { code: 'invalid-argument', message: expect.stringContaining('needs a token') };
    await expect(device.listen({ ...options, onChannel() {} })).rejects.toMatchObject(refusal);
  }
});
