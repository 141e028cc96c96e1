import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { CORNELL, ROOT, renderJson, scratch, start } from '../support/command.js';
import { requireThat, requireTools } from '../support/tools.js';

const rig = (name) => join(ROOT, 'test/rigs', name);
const BIN = join(ROOT, 'node_modules/.bin');
const SLURM = { rig: [rig('slurm-run')], tools: ['slurmctld', 'slurmd', 'srun', 'munged'] };
const MPI = { rig: [], tools: ['mpirun'] };
const SSH = { rig: [rig('sshd-run')], tools: ['sshd', 'ssh'] };
const MPIRUN = ['mpirun', '--allow-run-as-root', '--oversubscribe', '--mca', 'oob_tcp_if_include', 'lo', '-n', '3'];

const TINY = [CORNELL, '--size', '40x30', '--spp', '8'];
/** Long enough that workers which start with it take part. */
const FRAME = [CORNELL, '--size', '160x120', '--spp', '256'];

function launch(context, { rig: rigs, tools }, command) {
  requireThat(context, process.getuid?.() === 0, 'namespaces need root');
  requireTools(context, 'unshare', 'ip', ...tools);
  const folder = scratch();
  const env = { PATH: BIN + delimiter + process.env.PATH, RAYFABRIC_CACHE: scratch(), FRAMES_PER_JOB: '2' };
  return { folder, ended: start(rig('island-run'), [...rigs, ...command], { cwd: folder, env }).ended };
}

const references = new Map();

async function expectSameAsOneNode(file, frame) {
  if (!references.has(frame)) {
    const folder = scratch();
    await renderJson(folder, [...frame, '-o', 'one.exr']);
    references.set(frame, readFileSync(join(folder, 'one.exr')));
  }
  expect(readFileSync(file).equals(references.get(frame))).toBe(true);
}

test.for([
  ['srun', SLURM, ['srun', '-N', '3', '-c', '2'], 2],
  ['mpirun', MPI, MPIRUN, undefined],
])('%s: three ranks share a frame, and rank 0 alone speaks', async ([name, cluster, launcher, threads], context) => {
  // With no node of its own, rank 0 cannot finish before the others have started.
  const { folder, ended } = launch(context, cluster, [
    ...launcher,
    'rayfabric',
    'render',
    ...FRAME,
    '--nodes',
    '0',
    '-o',
    'a.exr',
    '--json',
  ]);
  const { status, stdout, stderr } = await ended;
  expect(status, stderr).toBe(0);
  expect(stderr.match(/3 ranks from \w+, using tcp/g)).toEqual([`3 ranks from ${name}, using tcp`]);
  const { nodes } = JSON.parse(stdout);
  expect(nodes).toMatchObject(
    [1, 2].map(() => ({ name: expect.stringMatching(/rank [12]/), threads: threads ?? expect.any(Number) })),
  );
  expect(readdirSync(folder)).toEqual(['a.exr']);
  await expectSameAsOneNode(join(folder, 'a.exr'), FRAME);
});

test('mpirun: rank 0 renders too, and a rank that starts after the frame is done ends well', async (context) => {
  const late =
    'if [ $OMPI_COMM_WORLD_RANK = 2 ]; then until [ -e a.exr ]; do sleep 0.1; done; fi; exec rayfabric render "$@"';
  const { folder, ended } = launch(context, MPI, [...MPIRUN, 'sh', '-c', late, 'sh', ...TINY, '-o', 'a.exr']);
  const { status, stderr } = await ended;
  expect(status, stderr).toBe(0);
  expect(readdirSync(folder)).toEqual(['a.exr']);
  await expectSameAsOneNode(join(folder, 'a.exr'), TINY);
});

test.for([
  [['--transport', 'verbs'], /--transport verbs/g],
  [['--transport', 'sim'], /--transport sim/g],
  [['--spp', 'many'], /whole number/g],
])('srun: %j fails once, with no fallback', async ([flags, message], context) => {
  const { folder, ended } = launch(context, SLURM, [
    'srun',
    '-N',
    '3',
    'rayfabric',
    'render',
    ...TINY,
    '-o',
    'a.exr',
    ...flags,
  ]);
  const { status, stderr } = await ended;
  expect(status, stderr).toBe(2);
  expect(stderr.match(/^error: .*/gm)).toEqual([expect.stringMatching(message)]);
  expect(readdirSync(folder)).toEqual([]);
});

test('a plain command inside an allocation renders alone, on the processors that it was given', async (context) => {
  const { folder, ended } = launch(context, SLURM, [
    'sbatch',
    '--wait',
    '--quiet',
    '-N',
    '3',
    '-o',
    '/dev/null',
    '--wrap',
    `rayfabric render ${TINY.map((arg) => `'${arg}'`).join(' ')} -o a.exr --json >report.json`,
  ]);
  expect((await ended).status).toBe(0);
  const report = JSON.parse(readFileSync(join(folder, 'report.json'), 'utf8'));
  expect(report).toMatchObject({ transport: { name: 'sim' }, nodes: [{ threads: 1 }] });
});

test.for([
  ['a step of its own shares the frame', 'srun --overlap -N 3 -n 3 RENDER --nodes 0', 2],
  ['a plain command renders alone', 'RENDER', 1],
  ['a batch job renders alone', 'sbatch --wait --quiet -N 2 -n 2 -o /dev/null --wrap "RENDER >report.json"', 1],
])('typed in `srun --pty bash`, %s', async ([, line, nodeCount], context) => {
  const render = `rayfabric render ${TINY.map((arg) => `'${arg}'`).join(' ')} -o a.exr --json`;
  const typed = `${line.replace('RENDER', render)}${line.startsWith('sbatch') ? '' : ' >report.json'}; exit`;
  const session = 'printf "%s\\n" "$0" | script --quiet --return --command "srun -N 3 --pty bash --norc" /dev/null';
  const { folder, ended } = launch(context, { ...SLURM, tools: [...SLURM.tools, 'script'] }, [
    'sh',
    '-c',
    session,
    typed,
  ]);
  const { status, stdout } = await ended;
  expect(status, stdout).toBe(0);
  expect(JSON.parse(readFileSync(join(folder, 'report.json'), 'utf8')).nodes).toHaveLength(nodeCount);
});

test('srun: doctor measures each rank, and says why there is no RDMA', async (context) => {
  const { status, stdout, stderr } = await launch(context, SLURM, ['srun', '-N', '3', 'rayfabric', 'doctor']).ended;
  expect(status, stderr).toBe(0);
  expect(stdout.match(/tcp +ok +a round trip takes \d+ µs/g)).toHaveLength(2);
  expect(stdout).toMatch(/rank 2.*version.*(RDMA device|addon)/s);
});

test('the sbatch example renders an array of frames', async (context) => {
  const example = join(ROOT, 'docs/animation.sbatch');
  const { folder, ended } = launch(context, SLURM, ['sbatch', '--wait', '--array', '0-1', example, ...TINY]);
  expect((await ended).status).toBe(0);
  for (const frame of [1, 2, 3, 4]) await expectSameAsOneNode(join(folder, `out/f-000${frame}.exr`), TINY);
});

const OVER_SSH = [
  '--ssh',
  'ssh -F /run/sshd-rig/config',
  '--remote-command',
  `'${process.execPath}' '${join(BIN, 'rayfabric')}'`,
];

test('ssh: hosts render with their own threads, a dead one is named, and no worker is left', async (context) => {
  const command = [
    'rayfabric',
    'render',
    ...FRAME,
    '-o',
    'a.exr',
    '--json',
    '--nodes',
    '0',
    '--hosts',
    'node-a:1,node-b:2,node-down',
    ...OVER_SSH,
  ];
  const thenListProcesses = ['sh', '-c', '"$@" && cat /proc/[0-9]*/cmdline >processes', 'sh'];
  const { folder, ended } = launch(context, SSH, [...thenListProcesses, ...command]);
  const { status, stdout, stderr } = await ended;
  expect(status, stderr).toBe(0);
  expect(stderr).toMatch(/warning: node-down: .*refused/);
  expect(
    JSON.parse(stdout)
      .nodes.map(({ threads }) => threads)
      .sort(),
  ).toEqual([1, 2]);
  expect(readFileSync(join(folder, 'processes'), 'utf8')).toMatch(/^(?!.*--invited).*sshd/s);
  await expectSameAsOneNode(join(folder, 'a.exr'), FRAME);
});

test('ssh: a host that is reached over IPv6 joins', async (context) => {
  const flags = ['--nodes', '0', '--hosts', 'node-v6:1', ...OVER_SSH];
  const { folder, ended } = launch(context, SSH, ['rayfabric', 'render', ...TINY, '-o', 'a.exr', ...flags]);
  const { status, stderr } = await ended;
  expect(status, stderr).toBe(0);
  await expectSameAsOneNode(join(folder, 'a.exr'), TINY);
});

test('ssh: with no host that has rayfabric, the job ends and says what to set', async (context) => {
  const flags = ['--nodes', '0', '--hosts', 'node-a', ...OVER_SSH, '--remote-command', 'no-such-program'];
  const { status, stderr } = await launch(context, SSH, ['rayfabric', 'render', ...TINY, '-o', 'a.exr', ...flags])
    .ended;
  expect(stderr).toMatch(/--remote-command.*every host has failed/s);
  expect(status).toBe(1);
});
