import { get } from 'node:http';
import { PageServer } from '@rayfabric/viewer';
import { expect, onTestFinished, test } from 'vitest';
import { connectPage } from '../../../test/support/live-page.js';

async function serve(host = '127.0.0.1') {
  const server = await PageServer.start({ host, port: 0 });
  onTestFinished(() => server.close());
  const { port, pathname } = new URL(server.url);
  const statusOf = (path, headers = {}) =>
    new Promise((resolve) =>
      get({ host: '127.0.0.1', port, path, headers }, (response) => resolve(response.resume().statusCode)),
    );
  return { server, statusOf, root: pathname, url: `http://127.0.0.1:${port}${pathname}` };
}

test('on loopback it answers to its own names at any port, and to no other site', async () => {
  const { statusOf, url } = await serve();
  expect(await statusOf('/', { host: 'localhost:8080' })).toBe(200);
  expect(await statusOf('/', { host: 'localhost.elsewhere.test' })).toBe(403);
  await connectPage(url, { origin: 'http://localhost:8080', headers: { host: 'localhost:8080' } });
  for (const origin of ['http://elsewhere.test', 'http://127.0.0.1:1', 'null']) {
    await expect(connectPage(url, { origin })).rejects.toThrow('403');
  }
  const rebound = { origin: 'http://elsewhere.test', headers: { host: 'elsewhere.test' } };
  await expect(connectPage(url, rebound)).rejects.toThrow('403');
});

test('elsewhere everything needs the key', async () => {
  const { statusOf, root, url } = await serve('0.0.0.0');
  const wrongKey = `/${'A'.repeat(22)}/`;
  expect(await Promise.all([root, `${root}page.js`].map((path) => statusOf(path)))).toEqual([200, 200]);
  for (const path of ['/', '/page.js', wrongKey, root.slice(0, -2)]) expect(await statusOf(path)).toBe(404);
  await connectPage(url);
  await expect(connectPage(url, { origin: 'http://elsewhere.test' })).rejects.toThrow('403');
  for (const path of ['/', wrongKey]) await expect(connectPage(url.replace(root, path))).rejects.toThrow('404');
});

test('no request names a file', async () => {
  const { statusOf } = await serve();
  for (const path of ['/../package.json', '/%2e%2e/package.json', '/page.ts', '//page.js']) {
    expect(await statusOf(path)).toBe(404);
  }
});

test.each([
  'not JSON',
  '{"kind":"save","format":"png","path":"a.png"}',
  '{"kind":"save","format":"../a.png"}',
  '{"kind":"change","input":1,"settings":{"env":"sky.hdr"}}',
  '{"kind":"change","input":1,"settings":{"variant":"red"}}',
  '{"kind":"change","input":1,"settings":{"lookFrom":[1e999,0,0]}}',
  '{"kind":"resize","width":100000,"height":100000}',
  `{"kind":"reset","input":1${' '.repeat(5000)}}`,
])('a page that sends %.70s is dropped unheard', async (text) => {
  const { server, url } = await serve();
  const heard = [];
  server.on('request', (request) => heard.push(request));
  const page = await connectPage(url);
  page.send({ kind: 'reset', input: 1 });
  page.socket.send(text);
  page.send({ kind: 'reset', input: 2 });
  expect([1008, 1009]).toContain(await page.closed);
  expect(heard).toEqual([{ kind: 'reset', input: 1 }]);
});

test('a slow page gets only the newest picture, holds up no other, and gets the last at the end', async () => {
  const { server, url } = await serve();
  const slow = await connectPage(url, { holds: ({ kind }) => kind === 'picture' });
  const fast = await connectPage(url);
  const publish = async (width) => {
    server.publish('picture', () => ({ message: { kind: 'picture', width, height: 1 } }));
    await fast.until('picture', (picture) => picture.width === width);
  };
  for (let width = 1; width <= 50; width++) await publish(width);
  slow.send({ kind: 'ack', of: 'picture' });
  await slow.until('picture', ({ width }) => width === 50);
  await publish(51);
  await server.close();
  await slow.closed;
  expect(slow.all('picture').map(({ width }) => width)).toEqual([1, 2, 50, 51]);
  expect(fast.all('picture')).toHaveLength(51);
});
