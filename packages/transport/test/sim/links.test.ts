import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { buildSubnet, createSimulatedFabric } from '../../src/fabric/index.js';
import { resolveLink, simulate } from '../../src/index.js';

const BYTES = 2 ** 24;

/** The payload rate of one large message between the first two hosts. */
async function gigabitsOver(options) {
  const { fabric, endpoint } = await simulate({ hosts: 2, payloads: 'sizes', ...options });
  onTestFinished(() => fabric.close());
  const [near, far] = [endpoint(0), endpoint(1)];
  return fabric.run(async () => {
    const server = await far.listen();
    const connection = await near.connect(server.address);
    void connection.send(near.device.allocate(BYTES));
    const message = await (await server.accept()).receive();
    await message.into(far.device.allocate(BYTES));
    const { busyMs } = fabric.portCounters().find(({ bytes }) => bytes >= BYTES);
    return (8 * BYTES) / busyMs / 1e6;
  });
}

test('every Ethernet comes as TCP and as RoCE, in any letter case', () => {
  for (const gigabitsPerSecond of [10, 25, 100, 200, 400]) {
    const name = `${gigabitsPerSecond}GbE`;
    expect(resolveLink(name.toUpperCase())).toMatchObject({ name, protocol: 'tcp', tcp: true, gigabitsPerSecond });
    expect(resolveLink(`${name}-roce`)).toMatchObject({ name: `${name}-RoCE`, tcp: false, gigabitsPerSecond });
  }
});

test.each([4096, 1024])("RoCE's longer headers cost their share of a %i-byte packet", async (mtu) => {
  const options = { mtu, recovery: 'go-back-n' };
  const ratio =
    (await gigabitsOver({ ...options, link: '200GbE-RoCE' })) / (await gigabitsOver({ ...options, link: 'HDR' }));
  expect(ratio).toBeCloseTo((mtu + 28) / (mtu + 82), 3);
});

test.each([
  ['HDR', 0.016 + 0.06],
  ['100GbE-RoCE', 0.016 + 0.06],
  ['100GbE', 0],
])('on %s, registering a megabyte takes the processor %f ms', (link, expectedMs) => {
  const fabric = createSimulatedFabric({ link });
  onTestFinished(() => fabric.close());
  const device = fabric.openDevice(0);
  device.allocateProtectionDomain().registerMemory(new Uint8Array(1e6));
  expect(device.clock.now()).toBeCloseTo(expectedMs, 9);
});

/** One switch, with an adapter of each description. */
function siteWith(descriptions, speed) {
  const folder = mkdtempSync(join(tmpdir(), 'site-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const ports = descriptions.map((_, index) => `[${index + 1}] "H${index}"[1] # ${speed}`);
  const adapters = descriptions.map((text, index) => `Ca 1 "H${index}" # "${text}"\n[1] "S"[${index + 1}] # ${speed}`);
  writeFileSync(join(folder, 'site.net'), ['Switch 36 "S"', ...ports, ...adapters].join('\n'));
  return join(folder, 'site.net');
}

test("adapters are grouped by their machine's name, unless it is no name", () => {
  const maker = 'MT4123 ConnectX6 Mellanox Technologies';
  const descriptions = [
    'a mlx5_0',
    'b HCA-1',
    'a mlx5_1',
    'localhost HCA-1',
    'localhost HCA-2',
    maker,
    maker,
    'b HCA-1',
  ];
  const { machines } = buildSubnet({ topology: siteWith(descriptions, '4xNDR'), oversubscription: 2 }).topology;
  expect(machines.map(({ hosts }) => hosts)).toEqual([[0, 2], [1], [3], [4], [5], [6], [7]]);
  expect(machines[0].name).toBe('a');
});

test.each([
  ['4xNDR', undefined, 400],
  ['2xNDR', undefined, 200],
  ['4xNDR', 'QDR', 32],
  ['', undefined, 100],
])("a file's %s links, with link %s, run at %i Gb/s", async (speed, link, gigabits) => {
  const share = (await gigabitsOver({ topology: siteWith(['a', 'b'], speed), link })) / gigabits;
  expect(share).toBeGreaterThan(0.94);
  expect(share).toBeLessThan(1);
});
