import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { STUDIES } from '@rayfabric/sweep';
import { WORK_PER_SECOND } from '@rayfabric/tracer';
import { expect, test } from 'vitest';
import { openPage } from '../support/browser.js';
import { CORNELL, RAYFABRIC, renderJson, scratch, start, startRayfabric } from '../support/command.js';

const SMALL = ['--size', '64x48', '--spp', 4];

async function sweep(folder, ...args) {
  const { status, stdout, stderr } = await startRayfabric(folder, ['sweep', ...args]).ended;
  expect(status, stderr).toBe(0);
  return stdout;
}

const read = (folder, name) => readFileSync(join(folder, name), 'utf8');
const resultsIn = (folder, name) => JSON.parse(read(folder, `${name}/results.json`));

test('the report draws every plot, fetches nothing, and keeps names as text', async (context) => {
  const { page, errors } = await openPage(context);
  const folder = scratch();
  const scene = '=<img src=x onerror="alert(1)">&amp;.js';
  writeFileSync(join(folder, scene), `export { default } from '${pathToFileURL(CORNELL)}';`);
  await startRayfabric(folder, ['fabric', '--topology', 'fat-tree:4,3', '--export', '.']).ended;
  writeFileSync(join(folder, '=1+1.net'), read(folder, 'fabric.net').replace(/"(leaf|host)/g, '"=<b>&lt;$1'));
  const grid = [
    '--nodes',
    '1,15',
    '--link',
    'sdr,10gbe',
    '--loss',
    '0,5%',
    '--topology',
    '=1+1.net',
    '--topology',
    'switch',
  ];
  const table = await sweep(folder, scene, ...SMALL, ...grid, '--profile-samples', 4000, '-o', 'out');
  expect(table.match(/ simulated$/gm)).toHaveLength(16);

  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(join(folder, 'out/report.html')).href);
  expect(await page.textContent('h1')).toBe(`Frame time of ${scene}`);
  expect(await page.textContent('.headline')).toMatch(/^Fastest with --loss 0: .*\(simulated\); the bottleneck is /);
  expect(await page.textContent('.caveat')).toMatch(/profile was rendered at .* and is scaled/);
  const titles = await page.locator('figure:has(svg) h3').allTextContents();
  const plots = [
    'Frame time',
    'Speed-up',
    'Efficiency',
    "The coordinator's load",
    'The effect of each setting',
    'Where the time went',
    'Timeline of each node',
  ];
  const more = ['The hottest links', 'Buffer memory', 'RNR NAKs', 'Resent bytes'];
  expect(new Set(titles)).toEqual(new Set([...plots, ...more].map((title) => `${title} simulated`)));
  expect(await page.locator('tbody tr').count()).toBe(16);
  expect(await page.locator('img, b, script').count()).toBe(0);
  expect(await page.innerHTML('main')).not.toMatch(/NaN|undefined/);
  expect(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth)).toBe(true);
  expect([errors, requests.length]).toEqual([[], 1]);

  await sweep(folder, '--profile', 'out/profile.json', '--nodes', 4, '--topology', '=1+1.net', '-o', 'named');
  await page.goto(pathToFileURL(join(folder, 'named/report.html')).href);
  // A long label is wrapped, which takes some of its spaces.
  const labels = (await page.locator('svg text').allTextContents()).map((label) => label.replaceAll(' ', ''));
  expect(labels).toContain('*=<b>&lt;host0[1]->=<b>&lt;leaf0[1]');
  const cells = read(folder, 'named/results.csv').split(/[,\n]/);
  expect(cells).toContain("'=1+1.net");
  expect(cells.filter((cell) => /^"?=/.test(cell))).toEqual([]);
});

test('a saved profile replays to identical figures, and agrees with a simulated render', async () => {
  const folder = scratch();
  await sweep(folder, CORNELL, ...SMALL, '--nodes', '1,3', '-o', 'first');
  await sweep(folder, '--profile', 'first/profile.json', '--nodes', '1,3', '-o', 'again');
  expect(read(folder, 'again/results.csv')).toBe(read(folder, 'first/results.csv'));

  const profile = JSON.parse(read(folder, 'first/profile.json'));
  const free = { f32: 0, f16: 0, rgba8: 0 };
  const costs = {
    workPerSecond: WORK_PER_SECOND,
    secondsPerMessage: 0,
    decodeSecondsPerByte: free,
    encodeSecondsPerByte: free,
  };
  writeFileSync(join(folder, 'fixed.json'), JSON.stringify({ ...profile, costs }));
  await sweep(folder, '--profile', 'fixed.json', '--nodes', 3, '--tile', 8, '-o', 'fixed');
  const rendered = await renderJson(folder, [
    CORNELL,
    ...SMALL,
    '--nodes',
    3,
    '--threads',
    1,
    '--tile',
    8,
    '-o',
    'a.png',
  ]);
  expect(resultsIn(folder, 'fixed')[0].frameSeconds / rendered.simulated.frameSeconds).toBeCloseTo(1, 1);
});

test('a killed sweep carries on from the runs that had finished', async () => {
  const folder = scratch();
  const args = [
    'sweep',
    CORNELL,
    ...SMALL,
    '--nodes',
    '4,8,12',
    '--queues',
    '1,2,3,4,5,6,7,8',
    '--tile',
    8,
    '--threads',
    1,
  ];
  const { child, ended } = startRayfabric(folder, args);
  const journal = join(folder, 'sweep-results/unfinished.jsonl');
  while (child.exitCode === null && !(existsSync(journal) && readFileSync(journal).length > 0)) await setTimeout(5);
  child.kill('SIGKILL');
  await ended;
  const { stderr } = await startRayfabric(folder, args).ended;
  expect(stderr).toMatch(/Using the profile[\s\S]*Carrying on: \d+ of 24 runs/);
  expect(resultsIn(folder, 'sweep-results').filter(({ frameSeconds }) => frameSeconds > 0)).toHaveLength(24);
});

test('on tcp it really renders, on local nodes and on joined ones', async () => {
  const folder = scratch();
  await sweep(folder, CORNELL, ...SMALL, '--transport', 'tcp', '--nodes', '1,2', '--repeats', 2, '-o', 'local');

  const env = { RAYFABRIC_TOKEN: 'sweep' };
  const address = `127.0.0.1:${await freePort()}`;
  for (const _ of [1, 2]) startRayfabric(folder, ['worker', '--stay', '--threads', 1, '--join', address], env);
  const joined = ['--listen', address, '--workers', '1,2', '--repeats', 2, '-o', 'joined'];
  expect((await startRayfabric(folder, ['sweep', CORNELL, ...SMALL, ...joined], env).ended).status).toBe(0);

  for (const name of ['local', 'joined']) {
    const rows = resultsIn(folder, name).map((run) => [
      run.settings.nodes,
      run.simulated,
      run.repeatSeconds?.length,
      run.error,
    ]);
    expect(rows).toEqual([
      [1, false, 2, undefined],
      [2, false, 2, undefined],
    ]);
    expect(read(folder, `${name}/report.html`)).not.toContain('simulated');
  }
});

test('a run whose workers never come fails after --wait, however often garbage is collected', async () => {
  const folder = scratch();
  const collecting = ['--expose-gc', '--import', 'data:text/javascript,setInterval(gc, 100).unref()'];
  const args = ['sweep', CORNELL, ...SMALL, '--threads', 1, '--listen', '127.0.0.1:0', '--wait', 1, '-o', 'out'];
  expect((await start(process.execPath, [...collecting, RAYFABRIC, ...args], { cwd: folder }).ended).status).toBe(1);
  expect(resultsIn(folder, 'out')).toMatchObject([{ frameSeconds: null, error: 'only 0 of 1 nodes joined in 1 s' }]);
});

test('a file that cannot be saved is named, with no stack trace', async () => {
  const folder = scratch();
  mkdirSync(join(folder, 'out/results.json'), { recursive: true });
  const { status, stderr } = await startRayfabric(folder, ['sweep', CORNELL, ...SMALL, '-o', 'out']).ended;
  expect(status).toBe(1);
  expect(stderr).toMatch(/^error: cannot write out.results\.json .*\n$/m);
  expect(stderr).not.toMatch(/^ +at /m);
});

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

test.for([
  [['--transport', 'tcp', '--link', 'QDR,HDR'], /--link has no effect on tcp/],
  [['--nodes', '1,64', '--topology', 'fat-tree:4,2'], /with 64 nodes/],
  [['--nodes', '1,,2'], /--nodes/],
  [['--transport', 'tcp', '--nodes', '1,512'], /nodes is 512/],
  [['--tiles-in-flight', '2,2000'], /--tiles-in-flight is 2000/],
  [['--profile', 'profile.json'], /one or the other/],
  [['--wait', '5'], /add --listen/],
  [['--study', 'rdma-read'], /takes no scene/],
])('refuses %j before it reads the scene', async ([args, message]) => {
  const folder = scratch();
  const { status, stderr } = await startRayfabric(folder, ['sweep', 'absent.glb', ...args]).ended;
  expect([status, existsSync(join(folder, 'sweep-results'))]).toEqual([2, false]);
  expect(stderr).toMatch(message);
});

/** A case, a change to it, and a figure that the change must multiply by at least this much. */
const GAINS = {
  'receive-before-send': [{ flowControl: 'credits', senders: 64 }, { flowControl: 'none' }, 'rnrNaks', Infinity],
  'shared-buffers': [{ buffers: 'shared', peers: 1024 }, { buffers: 'per-peer' }, 'bufferBytes', 2],
  'queue-cycling': [{ limit: 'path', queues: 1 }, { queues: 4 }, 'bytesPerSecond', 3],
  'connection-memory': [{ scheme: 'grouped', hosts: 1024 }, { scheme: 'rc' }, 'bytes', 100],
  'selective-retransmission': [{ recovery: 'whole-message', loss: 0.01 }, { recovery: 'selective' }, 'goodput', 5],
  'rdma-read': [{ read: 'hybrid', bytes: 64 }, { read: 'r2w' }, 'busyMicroseconds', 10],
  'multiple-lid-routing': [
    { pattern: 'permutation', scheme: 'dmodk', load: 1 },
    { scheme: 'mlid, 16 queues' },
    'throughput',
    1.3,
  ],
  interactive: [{ change: '--link 200GbE', nodes: 16 }, { change: 'the base' }, 'framesPerSecond', 1.3],
  paging: [{ fabric: 'EDR', memory: 0.5 }, { memory: 0.1 }, 'bytesFromCoordinator', 3],
  scaling: [{ link: 'EDR', nodes: 32 }, { nodes: 1 }, 'frameSeconds', 25],
};

const QUICK = {
  scaling: ['--size', '320x180', '--spp', 1024, '--profile-samples', 50_000, '--nodes', 8],
  interactive: ['--profile-samples', 50_000, '--nodes', 16],
};

test.for(STUDIES)('the study of %s shows its mechanism at work', async (name) => {
  const folder = scratch();
  const quick = QUICK[name] ?? [];
  await sweep(folder, '--study', name, ...quick, '-o', '.');
  const [one, change, figure, ratio] = GAINS[name];
  const find = (wanted) =>
    resultsIn(folder, '.').find(({ settings }) => Object.keys(wanted).every((key) => settings[key] === wanted[key]));
  expect(find({ ...one, ...change })[figure] / find(one)[figure]).toBeGreaterThanOrEqual(ratio);
  expect(read(folder, `${name}.svg`)).toMatch(/^<svg .*simulated/s);
  expect(read(folder, 'report.html')).not.toMatch(/NaN|undefined/);
});
