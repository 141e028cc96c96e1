// No InfiniBand hardware is at hand, so this holds what would be given to libibverbs to the addressing rules.
import { createSimulatedFabric } from '@rayfabric/transport/fabric';
import { describe, expect, test } from 'vitest';
import { attributesOf } from '../../src/providers/ibverbs/attributes.js';
import { choosePort } from '../../src/providers/ibverbs/ports.js';

const [INFINIBAND, ROCE_V1, ROCE_V2] = [0, 1, 2];
const LINK_LOCAL = 'fe800000000000000002c90300a1b2c3';
const GLOBAL = '20010db8000000000000000000000001';
const IPV4 = '00000000000000000000ffffc0000201';

const gids = (...entries) => entries.map(([type, hex], index) => ({ index, type, bytes: Buffer.from(hex, 'hex') }));
const port = (fields) => ({
  port: 1,
  active: true,
  ethernet: false,
  lid: 16,
  lmc: 2,
  mtu: 4096,
  gids: gids([INFINIBAND, LINK_LOCAL]),
  ...fields,
});
const device = (name, ...ports) => ({ name, ports, maxReads: 16, atomics: true });
const localPort = (fields, options = {}) => choosePort([device('mlx5_0', port(fields))], options);

function pathTo(local, remote, attributes) {
  const address = { queuePairNumber: 9, psn: 5, mtu: 4096, ...remote };
  return attributesOf({ state: 'ready-to-receive', remote: address, ...attributes }, local, {});
}

describe('on InfiniBand', () => {
  test("each path index takes the next of the peer's LIDs, and of our own path bits", () => {
    const paths = [0, 1, 2, 3, 4, 5].map((pathIndex) => pathTo(localPort(), { lid: 40, lmc: 2 }, { pathIndex }));
    expect(paths.map((path) => path.destinationLid)).toEqual([40, 41, 42, 43, 40, 41]);
    expect(paths.map((path) => path.sourcePathBits)).toEqual([0, 1, 2, 3, 0, 1]);
    expect(paths[0]).not.toHaveProperty('destinationGid');
  });

  test('each end sends from the LID that the other sends to, whatever their LMCs', () => {
    for (const [lmc, peerLmc] of [
      [0, 0],
      [0, 3],
      [2, 1],
      [7, 7],
    ]) {
      const [a, b] = [
        { lid: 128, lmc },
        { lid: 256, lmc: peerLmc },
      ];
      for (let pathIndex = 0; pathIndex < 130; pathIndex++) {
        const [there, back] = [pathTo(localPort(a), b, { pathIndex }), pathTo(localPort(b), a, { pathIndex })];
        expect([there.destinationLid, back.destinationLid]).toEqual([
          b.lid | back.sourcePathBits,
          a.lid | there.sourcePathBits,
        ]);
      }
    }
  });

  test("cycled queues reach every LID that the simulator's subnet gives a host", () => {
    const fabric = createSimulatedFabric({ hosts: 16, topology: 'fat-tree:4,3', routing: 'mlid' });
    const [lid, { lmc }] = [fabric.subnet.baseLid(15), fabric.subnet];
    const used = Array.from(
      { length: 16 },
      (_, pathIndex) => pathTo(localPort({ lmc }), { lid, lmc }, { pathIndex }).destinationLid,
    );
    expect([...new Set(used)]).toEqual([lid, lid + 1, lid + 2, lid + 3]);
    fabric.close();
  });

  test('a GID is added when one is asked for, with the service level and the smaller MTU', () => {
    const path = pathTo(
      localPort({}, { gidIndex: 0 }),
      { lid: 40, lmc: 0, gid: GLOBAL, mtu: 1024 },
      { serviceLevel: 3 },
    );
    expect(path).toMatchObject({
      destinationLid: 40,
      gidIndex: 0,
      serviceLevel: 3,
      mtuCode: 3,
      queuePairNumber: 9,
      psn: 5,
    });
    expect(path.destinationGid.toString('hex')).toBe(GLOBAL);
  });

  test.each([{ lid: 0 }, { lid: 0xc000 }, { lid: undefined }, { lmc: 8 }, { psn: 2 ** 24 }, { mtu: 3000 }])(
    'the address %o is refused',
    (mistake) => {
      expect(() => pathTo(localPort(), { lid: 40, lmc: 0, ...mistake })).toThrow(/the remote address's/);
    },
  );
});

describe('on RoCE', () => {
  const ethernet = (...entries) => ({ ethernet: true, lid: 0, lmc: 0, gids: gids(...entries) });

  test.each([
    [3, [ROCE_V2, LINK_LOCAL], [ROCE_V2, GLOBAL], [ROCE_V1, IPV4], [ROCE_V2, IPV4]],
    [2, [ROCE_V1, IPV4], [ROCE_V2, LINK_LOCAL], [ROCE_V2, GLOBAL]],
    [1, [ROCE_V1, LINK_LOCAL], [ROCE_V2, LINK_LOCAL]],
    [0, [ROCE_V1, LINK_LOCAL]],
  ])('the default GID is the likeliest to be routed: %i', (index, ...entries) => {
    expect(localPort(ethernet(...entries)).gid.index).toBe(index);
  });

  test('both ends need a GID, and no LID is used', () => {
    const local = localPort(ethernet([ROCE_V2, IPV4]));
    expect(pathTo(local, { gid: IPV4 }, { pathIndex: 3 })).toMatchObject({ destinationLid: 0, sourcePathBits: 0 });
    expect(() => pathTo(local, { lid: 40, lmc: 0 })).toThrow('has no GID');
    expect(() => localPort(ethernet())).toThrow('give its network interface an address');
  });
});

test('the default port is the first that is active', () => {
  const devices = [
    device('mlx5_0', port({ active: false })),
    device('mlx5_1', port({ active: false }), port({ port: 2 })),
  ];
  expect(choosePort(devices, {})).toMatchObject({ device: { name: 'mlx5_1' }, port: 2 });
  expect(() => choosePort(devices, { port: 1 })).toThrow(/no active port 1.*mlx5_0 port 1 \(down\).*subnet manager/);
});

describe('what only hardware has', () => {
  const [X4, EDR, HDR] = [2, 32, 64];

  test('the default port is the fastest InfiniBand one, wherever its name sorts', () => {
    const devices = [
      device('mlx5_0', port({ ethernet: true, width: X4, speed: HDR, gids: gids([ROCE_V2, IPV4]) })),
      device('mlx5_1', port({ width: X4, speed: EDR })),
      device('mlx5_2', port({ width: X4, speed: HDR })),
    ];
    expect(choosePort(devices, {})).toMatchObject({ device: { name: 'mlx5_2' }, gigabits: 200 });
  });

  test('a port that requires a global header gets one', () => {
    const path = pathTo(localPort({ needsGid: true }), { lid: 40, lmc: 0, gid: GLOBAL });
    expect([path.gidIndex, path.destinationGid.toString('hex')]).toEqual([0, GLOBAL]);
  });

  test('a device with no reliable connections is passed over, or else refused for tcp', () => {
    const efa = { ...device('efa_0', port()), reliableConnections: false };
    expect(choosePort([efa, device('mlx5_0', port())], {}).device.name).toBe('mlx5_0');
    expect(() => choosePort([efa], {})).toThrow(/efa_0 has no reliable connections.*use the tcp transport/);
  });

  test('the partition, service level and traffic class reach the queue pair', () => {
    const table = { partitionKeys: [0xffff, 0, 0x0012, 0x8012] };
    const local = localPort(table, { partitionKey: 0x12, serviceLevel: 5, trafficClass: 106 });
    expect(attributesOf({ state: 'init' }, local, {})).toMatchObject({ partitionIndex: 3 });
    expect(pathTo(local, { lid: 40, lmc: 0, gid: GLOBAL })).toMatchObject({ serviceLevel: 5, trafficClass: 106 });
    expect(() => localPort(table, { partitionKey: 0x13 })).toThrow(/not in partition 0x0013, only in 0xffff, 0x0012/);
  });
});
