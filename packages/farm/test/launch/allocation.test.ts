import { allocatedThreads, findRank } from '@rayfabric/farm/launch';
import { expect, test } from 'vitest';

const batch = { SLURM_JOB_ID: '7', SLURM_PROCID: '0', SLURM_NTASKS: '8', SLURM_CPUS_ON_NODE: '12' };
const srun = { ...batch, SLURM_STEP_ID: '0', SLURM_STEP_NUM_TASKS: '8', SLURM_PROCID: '5', SLURM_GTIDS: '4,5,6' };
const openMpi = { OMPI_COMM_WORLD_RANK: '2', OMPI_COMM_WORLD_SIZE: '4', OMPI_COMM_WORLD_LOCAL_SIZE: '2' };

test.each([
  ['srun', srun, { launcher: 'srun', rank: 5, size: 8, localSize: 3 }],
  ['srun typed in srun --pty bash', { ...srun, SLURM_PTY_PORT: '4000' }, { launcher: 'srun', rank: 5 }],
  ['Open MPI inside a Slurm step', { ...srun, ...openMpi }, { launcher: 'mpirun', rank: 2, size: 4, localSize: 2 }],
  ['MPICH', { PMI_RANK: '1', PMI_SIZE: '3', MPI_LOCALNRANKS: '1' }, { launcher: 'mpirun', rank: 1, size: 3 }],
])('%s gives a rank', (_, env, rank) => {
  expect(findRank(env)).toMatchObject(rank);
});

test.each([
  ['a batch script', batch],
  ["salloc's shell", { ...srun, SLURM_STEP_ID: '4294967290' }],
  ['a step of one task', { ...srun, SLURM_PROCID: '0', SLURM_STEP_NUM_TASKS: '1' }],
])('%s waits for nobody', (_, env) => {
  expect(findRank(env)).toBeUndefined();
});

test.each([
  ['no launcher', {}, 64, 64],
  ['a batch script', batch, 64, 12],
  ['ranks that share an allocation', srun, 64, 4],
  ['--cpus-per-task', { ...srun, SLURM_CPUS_PER_TASK: '3' }, 64, 3],
  ['unbound MPI ranks', openMpi, 64, 32],
  ['a rank bound to a core', openMpi, 1, 1],
])('threads for %s', (_, env, usable, threads) => {
  expect(allocatedThreads(env, { installed: 64, usable })).toBe(threads);
});
