import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { listDevices } from '@rayfabric/transport';
import { loopback, MiB, openVerbs, tool, until, whole } from './support.js';

const NOBODY = 65534;
const ipv4Gid = (hex) => `00000000000000000000ffff${hex}`;

/** Reads through a device that was opened with these options, and gives the address that it used. */
async function addressInUse(options) {
  const device = await openVerbs(options);
  try {
    const { domain, queuePair, complete } = loopback(device);
    const region = domain.registerMemory(new Uint8Array(5000), { localWrite: true, remoteRead: true });
    const read = { opcode: 'read', segments: whole(region), remoteAddress: region.address, rkey: region.rkey };
    assert.equal(await complete(read), 'success');
    return { device: device.name, gid: queuePair.address.gid, mtu: queuePair.address.mtu };
  } finally {
    device.close();
  }
}

/** Root may lock any amount, so this runs `use` as an ordinary user. */
async function withMemlockLimit(bytes, use) {
  tool(`prlimit --pid ${process.pid} --memlock=${bytes}:`);
  process.seteuid(NOBODY);
  const device = await openVerbs();
  try {
    use(device.allocateProtectionDomain());
  } finally {
    device.close();
    process.seteuid(0);
  }
}

export const devices = {
  async 'listDevices agrees with sysfs'() {
    const [{ name, ports }] = listDevices();
    const [{ gids, gigabits, ...port }] = ports;
    assert.equal(name, 'rxe0');
    assert.deepEqual(port, {
      port: 1,
      active: true,
      linkLayer: 'ethernet',
      lid: 0,
      lmc: 0,
      mtu: 4096,
      partitionKeys: [0xffff],
    });
    assert.equal(gigabits, Number.parseFloat(readFileSync('/sys/class/infiniband/rxe0/ports/1/rate', 'utf8')));
    assert(gids.some(({ gid, type }) => gid === ipv4Gid('c0000201') && type === 'roce-v2'));
    for (const { index, gid } of gids) {
      assert.equal(gid, readFileSync(`/sys/class/infiniband/rxe0/ports/1/gids/${index}`, 'utf8').replace(/[:\n]/g, ''));
    }
  },

  async 'the device, port, GID and MTU can be chosen'() {
    tool('ip link add second type dummy');
    for (const host of [1, 2]) tool(`ip address add 198.51.100.${host}/24 dev second`);
    tool('ip link set second up');
    tool('rdma link add rxe1 type rxe netdev second');
    const findIndex = () => listDevices()[1].ports[0].gids.find(({ gid }) => gid === ipv4Gid('c6336402'))?.index;
    await until(findIndex);
    assert.deepEqual(await addressInUse({ mtu: 512 }), { device: 'rxe0', gid: ipv4Gid('c0000201'), mtu: 512 });
    const chosen = await addressInUse({ device: 'rxe1', port: 1, gidIndex: findIndex() });
    assert.deepEqual(chosen, { device: 'rxe1', gid: ipv4Gid('c6336402'), mtu: 1024 });
    for (const [mistake, message] of [
      [{ device: 'mlx5_0' }, /no active port on mlx5_0.*rxe0 port 1 \(active\), rxe1 port 1/],
      [{ port: 2 }, /no active port 2/],
      [{ gidIndex: 99 }, /no GID at index 99; it has 0, 1/],
    ]) {
      await assert.rejects(openVerbs(mistake), { code: 'no-device', message });
    }
  },

  async 'a port that goes down raises an event, and is passed over'() {
    const device = await openVerbs();
    const events = [];
    device.onEvent(({ type }) => events.push(type));
    tool('ip link set dummy0 down');
    await until(() => events.includes('port-error'));
    assert.equal((await addressInUse()).device, 'rxe1');
    await assert.rejects(openVerbs({ device: 'rxe0' }), { code: 'no-device', message: /rxe0 port 1 \(down\).*cable/ });
    tool('ip link set dummy0 up');
    await until(() => events.includes('port-active'));
    device.close();
  },

  async 'a low memlock limit gets a message with the remedy'() {
    for (const kib of [64, 0]) {
      await withMemlockLimit(kib * 1024, (domain) => {
        const message = new RegExp(`limited to ${kib} KiB; raise it with \`ulimit -l unlimited\``);
        assert.throws(() => domain.registerMemory(new Uint8Array(MiB)), { code: 'memlock-limit', message });
        if (kib > 0) domain.registerMemory(new Uint8Array(1024));
      });
    }
  },

  async 'no device gets a message with the remedy'() {
    for (const { name } of listDevices()) tool(`rdma link delete ${name}`);
    assert.deepEqual(listDevices(), []);
    await assert.rejects(openVerbs(), { code: 'no-device', message: /no RDMA device.*rdma link add.*tcp transport/ });
  },
};
