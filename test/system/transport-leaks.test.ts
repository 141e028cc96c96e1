import { existsSync, readdirSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { openEndpoint } from '@rayfabric/transport';
import { expect, onTestFinished, test } from 'vitest';

test('10,000 connections come and go, and leave no memory or descriptors behind', async () => {
  const [host, client] = [await openEndpoint(), await openEndpoint()];
  onTestFinished(() => {
    host.close();
    client.close();
  });
  const echo = (connection) => connection.onMessage((message) => message.reply(''));
  const { address } = await host.listen({ onConnection: echo });
  const usageAfter = async (cycles) => {
    for (let cycle = 0; cycle < cycles; cycle++) {
      const connection = await client.connect(address);
      await connection.request('');
      if (cycle % 2) await connection.close();
      else connection.destroy();
    }
    const sockets = () => process.getActiveResourcesInfo().filter((name) => name === 'TCPSocketWrap').length;
    while (host.counters().connections > 0 || sockets() > 0) await setImmediate();
    gc();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return { bytes: heapUsed + arrayBuffers, descriptors: existsSync('/dev/fd') ? readdirSync('/dev/fd').length : 0 };
  };
  const before = await usageAfter(500);
  const after = await usageAfter(10_000);
  expect(after.descriptors).toBe(before.descriptors);
  // Compiled code accounts for some growth. One leaked connection would hold several kilobytes.
  expect((after.bytes - before.bytes) / 10_000).toBeLessThan(200);
  expect(host.counters().bufferBytes).toBeLessThan(1 << 20);
});
