// Real processes, each worker in a network namespace of its own, joined by a bridge in the coordinator's.
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { CORNELL, RAYFABRIC, renderJson, scratch, start, startRayfabric, succeed } from '../support/command.js';
import { requireThat, requireTools } from '../support/tools.js';

const FRAME = [CORNELL, '--size', '192x144', '--spp', 2, '--tile', 16];
/** The frame's tiles take 18 s to cross such a link, so faults fall within the frame however fast the machine is. */
const throttle = (device) => `tc qdisc add dev ${device} root tbf rate 200kbit burst 4kb limit 1mb`;
const unthrottle = (device) => `tc qdisc delete dev ${device} root`;
const ADDRESS = '10.0.0.254:7000';
const ENV = { RAYFABRIC_TOKEN: 'the token of this test', PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
const until = (condition) => vi.waitUntil(condition, { timeout: 120_000, interval: 20 });

const reference = { exr: undefined };

async function expectSameAsOneNode(file) {
  if (!reference.exr) {
    const folder = scratch();
    await renderJson(folder, [...FRAME, '-o', 'one.exr']);
    reference.exr = readFileSync(join(folder, 'one.exr'));
  }
  expect(readFileSync(file).equals(reference.exr)).toBe(true);
}

/** A network and a table of mounts of its own, which last as long as the test. */
async function namespace(context) {
  requireThat(context, process.getuid?.() === 0, 'namespaces need root');
  requireTools(context, 'unshare', 'nsenter', 'ip', 'tc', 'nft');
  const holder = start('unshare', ['--net', '--mount', 'sh', '-c', 'echo open >&2; exec sleep 600']);
  await holder.says(/open/);
  const enter = [`--target=${holder.child.pid}`, '--net', '--mount'];
  const env = { ...ENV, RAYFABRIC_CACHE: scratch() };
  return {
    pid: holder.child.pid,
    run: (script) => succeed('nsenter', [...enter, 'sh', '-ec', script], { env: ENV }),
    rayfabric: (...args) => start('nsenter', [...enter, process.execPath, RAYFABRIC, ...args], { env }),
  };
}

async function cluster(context) {
  const head = await namespace(context);
  await head.run('ip link set lo up; ip link add br0 up type bridge; ip address add 10.0.0.254/24 dev br0');
  const output = join(scratch(), 'a.exr');
  let hosts = 0;
  return {
    output,
    render: (...flags) => head.rayfabric('render', ...FRAME, '-o', output, '--listen', ADDRESS, '--json', ...flags),
    async worker(name, prepare = ':') {
      const [host, number] = [await namespace(context), ++hosts];
      await head.run(`ip link add port${number} up master br0 type veth peer name eth0 netns ${host.pid}`);
      await host.run(`ip link set lo up; ip address add 10.0.0.${number}/24 dev eth0; ip link set eth0 up`);
      await host.run(`${throttle('eth0')}; ${prepare}`);
      return { host, ...host.rayfabric('worker', '--join', ADDRESS, '--threads', 1, '--name', name) };
    },
  };
}

/** One machine, with a node that has the scene in its cache and a slow link to the coordinator. */
async function loneMachine(context) {
  const machine = await namespace(context);
  const render = (output, ...flags) =>
    machine.rayfabric('render', ...FRAME, '-o', output, '--transport', 'tcp', '--threads', 1, '--json', ...flags);
  await machine.run('ip link set lo up mtu 1500');
  await reportOf(render(join(scratch(), 'first.exr')));
  await machine.run(throttle('lo'));
  return { ...machine, render };
}

const savedBytes = (output) => statSync(`${output}.checkpoint`, { throwIfNoEntry: false })?.size ?? 0;

const dropping = (...hooks) =>
  `nft add table inet cut; ${hooks
    .map(
      ([hook, match = '']) =>
        `nft add chain inet cut ${hook} '{ type filter hook ${hook} priority 0; }'; nft add rule inet cut ${hook} ${match} drop`,
    )
    .join('; ')}`;

async function reportOf({ ended }) {
  const { status, stdout, stderr } = await ended;
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

test('workers are killed, frozen and cut off, come back, and are joined by a late one', async (context) => {
  const { render, worker, output } = await cluster(context);
  const doomed = await worker('doomed');
  await doomed.says(/Waiting for the coordinator/);
  const coordinator = render('--lease', 2);
  await doomed.says(/Scene ready/);
  doomed.child.kill('SIGKILL');
  await coordinator.says(/Lost node 0 \(doomed\)[\s\S]*No workers\. Waiting/);

  const unlucky = await worker('unlucky');
  await unlucky.says(/Scene ready/);
  unlucky.child.kill('SIGSTOP');
  await coordinator.says(/Lost node 1 \(unlucky\)/);
  unlucky.child.kill('SIGCONT');
  await unlucky.says(/Scene ready: fetched 0 /);

  await unlucky.host.run(dropping(['input'], ['output']));
  await coordinator.says(/rejoined[\s\S]*Lost node 1 \(unlucky\)/);
  const late = await worker('late');
  await late.says(/Scene ready/);
  await unlucky.host.run('nft delete table inet cut');
  await coordinator.says(/\(unlucky\) rejoined[\s\S]*\(unlucky\) rejoined/);
  await unlucky.says(/Scene ready[\s\S]*Scene ready[\s\S]*Scene ready/);
  for (const { host } of [unlucky, late]) await host.run(unthrottle('eth0'));

  const { nodes } = await reportOf(coordinator);
  expect(nodes.map(({ name }) => name)).toEqual(['doomed', 'unlucky', 'late']);
  for (const node of nodes.slice(1)) expect(node.tiles).toBeGreaterThan(0);
  expect((await unlucky.ended).status).toBe(0);
  await expectSameAsOneNode(output);
});

test('a killed coordinator resumes, and workers that cannot reach each other rejoin it', async (context) => {
  const { render, worker, output } = await cluster(context);
  const firewall = dropping(['input', 'iif eth0 ip saddr != 10.0.0.254']);
  const workers = [await worker('a', firewall), await worker('b', firewall), await worker('c', firewall)];
  await Promise.all(workers.map(({ says }) => says(/Waiting for the coordinator/)));
  const killed = render();
  await until(() => savedBytes(output) > 0);
  killed.child.kill('SIGKILL');
  await killed.ended;
  for (const { host } of workers) await host.run(unthrottle('eth0'));

  expect((await reportOf(render())).resumedTiles).toBeGreaterThan(0);
  expect(existsSync(`${output}.checkpoint`)).toBe(false);
  await expectSameAsOneNode(output);
});

test('a render that filled the disk continues once there is room', async (context) => {
  const machine = await loneMachine(context);
  const folder = scratch();
  const output = join(folder, 'a.exr');
  await machine.run(`mount -t tmpfs -o size=200k tmpfs '${folder}'`);
  const cramped = machine.render(output);
  await cramped.says(/cannot write the checkpoint/);
  await machine.run(unthrottle('lo'));
  expect(await cramped.ended).toMatchObject({ status: 1, stderr: expect.stringMatching(/a\.exr\b(?!\.)/) });

  await machine.run(`mount -o remount,size=10m '${folder}'`);
  expect((await reportOf(machine.render(output))).resumedTiles).toBeGreaterThan(0);
  await expectSameAsOneNode(`/proc/${machine.pid}/root${output}`);
});

test('Ctrl-C, SIGTERM and a kill each leave a checkpoint and no process', async (context) => {
  const machine = await loneMachine(context);
  const output = join(scratch(), 'a.exr');
  const isRunning = (pid) =>
    existsSync(`/proc/${pid}/task/${pid}/children`) && readdirSync(`/proc/${pid}/task`).length > 1;

  for (const signal of ['SIGINT', 'SIGTERM', 'SIGKILL']) {
    const before = savedBytes(output);
    const { child, ended } = machine.render(output);
    await until(() => savedBytes(output) > before);
    const [node] = readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8').split(' ');
    expect(isRunning(node)).toBe(true);
    child.kill(signal);
    expect((await ended).status).not.toBe(0);
    await until(() => !isRunning(node));
  }
  expect((await renderJson(scratch(), [...FRAME, '-o', output, '--nodes', 3])).resumedTiles).toBeGreaterThan(0);
  await expectSameAsOneNode(output);
});

test('a wrong token is refused, and silent and garbage connections disturb nothing', async () => {
  const folder = scratch();
  const coordinator = startRayfabric(
    folder,
    ['render', ...FRAME, '-o', 'a.exr', '--listen', '127.0.0.1:0', '--json'],
    ENV,
  );
  const [address, port] = await coordinator.says(/127\.0\.0\.1:(\d+)/);
  const [silent, garbage] = [0, 1].map(() =>
    connect(Number(port), '127.0.0.1')
      .on('error', () => {})
      .resume(),
  );
  garbage.write('GET / HTTP/1.1\r\n\r\n'.repeat(100));
  await once(silent, 'connect');

  const refused = await startRayfabric(folder, ['worker', '--join', address], { RAYFABRIC_TOKEN: 'another' }).ended;
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('the token is wrong') });
  startRayfabric(folder, ['worker', '--join', address], ENV);
  expect((await reportOf(coordinator)).nodes).toHaveLength(1);
  await expectSameAsOneNode(join(folder, 'a.exr'));
});
