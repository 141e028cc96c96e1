import { expect, test } from 'vitest';
import { traceRoute } from '../../src/fabric/routes.js';
import { joinDevices, measureOn } from '../../src/providers/sim/experiments/flow.js';
import { createSimulatedFabric } from '../../src/providers/sim/fabric.js';
import { connectPair, sleep } from './rig.js';

const TREE = { hosts: 8, topology: 'fat-tree:4,2' };

test('a frozen host computes nothing and hears nothing until it thaws, though its adapter takes Writes', () =>
  measureOn(createSimulatedFabric(), async (fabric) => {
    const [a, b] = await connectPair(fabric);
    const startMs = fabric.clock.now();
    const computed = b.device.compute(10);
    b.receive(0, 0);
    await sleep(fabric.clock, 4);
    fabric.clock.setTimer(100, fabric.faults.freeze(1));
    a.post('write', 100, { immediate: 7 });
    expect(await a.take()).toMatchObject([{ status: 'success' }]);
    expect(b.completions).toEqual([]);
    await b.take();
    expect(fabric.clock.now() - startMs).toBeCloseTo(104, 5);
    await computed;
    expect(fabric.clock.now() - startMs).toBeCloseTo(110, 5);
  }));

test('a crashed host tells nobody, never calls back, and can start afresh once healed', () =>
  measureOn(createSimulatedFabric(), async (fabric) => {
    const [a, b] = await connectPair(fabric);
    const heard = [];
    const [channel] = await joinDevices(a.device, b.device);
    const { address } = await b.device.listen({ address: 'host1:99', onChannel: () => heard.push('channel') });
    channel.closed.then(() => heard.push('closed'));
    b.device.compute(1).then(() => heard.push('computed'));
    const reboot = fabric.faults.crash(1);
    await expect(a.device.dial(address)).rejects.toMatchObject({ code: 'timed-out' });
    reboot();
    await fabric.openDevice(1).listen({ address, onChannel: () => {} });
    await a.device.dial(address);
    a.post('write', 8);
    expect(await a.take()).toMatchObject([{ status: 'retry-exceeded' }]);
    expect(heard).toEqual([]);
  }));

test('control messages wait out a partition, in order', () =>
  measureOn(createSimulatedFabric(), async (fabric) => {
    const [near, far] = await joinDevices(fabric.openDevice(0), fabric.openDevice(1));
    fabric.faults.partition([1]);
    fabric.clock.setTimer(50, () => fabric.faults.healAll());
    near.send('first');
    near.send('second');
    near.close();
    expect([await far.receive(), await far.receive()]).toEqual(['first', 'second']);
    expect(fabric.clock.now()).toBeGreaterThan(50);
    await expect(far.receive()).rejects.toMatchObject({ code: 'closed' });
  }));

test.each([
  ['mlid', 'retry-exceeded'],
  ['adaptive', 'success'],
])('under %s routing, a Write whose uplink fails part way ends in %s', (routing, status) =>
  measureOn(createSimulatedFabric({ ...TREE, routing, link: 'SDR' }), async (fabric) => {
    const [a, b] = await connectPair(fabric);
    a.region.bytes.fill(9);
    fabric.clock.setTimer(0.02, () => fabric.faults.failLink(traceRoute(fabric.subnet, 0, 7)[1].id));
    a.post('write', 65_536);
    expect(await a.take()).toMatchObject([{ status }]);
    expect(b.region.bytes.includes(0)).toBe(status !== 'success');
  }),
);

function trace(options, createMemory) {
  return measureOn(createSimulatedFabric({ ...TREE, routing: 'adaptive', loss: 0.05, ...options }), async (fabric) => {
    const [a, b] = await connectPair(fabric, {}, createMemory);
    const times = [];
    for (const opcode of ['write', 'read', 'send', 'write', 'read', 'send']) {
      b.receive(0, 65_536);
      a.post(opcode, 60_000);
      await a.take();
      times.push(a.device.clock.now());
    }
    return { times, ports: fabric.portCounters(), queuePair: a.counters() };
  });
}

test('the seed decides the run', async () => {
  const first = await trace({ seed: 7 });
  expect(await trace({ seed: 7 })).toEqual(first);
  expect((await trace({ seed: 8 })).times).not.toEqual(first.times);
});

test.each(['EDR', '25GbE'])('on %s, size-only memory takes exactly the time that real bytes do', async (link) => {
  expect(await trace({ link }, () => ({ sizeOnly: true, byteLength: 65_536 }))).toEqual(await trace({ link }));
});

test.each([
  [{ loss: 1 }, /loss is 1/],
  [{ mtu: 1500 }, /mtu is 1500; use one of 256, 512/],
  [{ recovery: 'gbn' }, /recovery is 'gbn'; use one of selective/],
  [{ link: 'EDRR' }, /cannot read link "EDRR".*choose SDR, .*400GbE-RoCE or a calibration file/],
])('%o is refused with a remedy', (options, message) => {
  expect(() => createSimulatedFabric(options)).toThrow(message);
  expect(() => createSimulatedFabric(options)).toThrow(expect.objectContaining({ badInput: true }));
});

test('a host or link that the fabric lacks is refused', () => {
  const fabric = createSimulatedFabric({ hosts: 3 });
  expect(() => fabric.openDevice(3)).toThrow('host is 3; use 0 to 2');
  expect(() => fabric.faults.partition([0, -1])).toThrow('host is -1');
  expect(() => fabric.faults.failLink(6)).toThrow('link is 6; use 0 to 5');
});
