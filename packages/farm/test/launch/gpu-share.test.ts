import { gpuShareOf } from '@rayfabric/farm/launch';
import { expect, test } from 'vitest';

const SECOND_OF_FOUR = { index: 1, count: 4 };

test.each([
  ['srun', { SLURM_LOCALID: '1' }, SECOND_OF_FOUR],
  ['srun', { SLURM_LOCALID: '1', SLURM_GPUS_PER_TASK: '1' }, undefined],
  ['srun', { SLURM_LOCALID: '1', SLURM_TRES_PER_TASK: 'cpu=4,gres/gpu=1' }, undefined],
  ['srun', { SLURM_LOCALID: '1', SLURM_GPU_BIND: 'single:1' }, undefined],
  ['srun', { SLURM_LOCALID: '1', SLURM_GPUS_PER_TASK: '1', SLURM_GPU_BIND: 'none' }, SECOND_OF_FOUR],
  ['mpirun', { OMPI_COMM_WORLD_LOCAL_RANK: '1', SLURM_LOCALID: '0', SLURM_GPUS_PER_TASK: '4' }, SECOND_OF_FOUR],
  ['mpirun', { MPI_LOCALRANKID: '1' }, SECOND_OF_FOUR],
] as const)('a rank of %s with %j takes %j of the GPUs that it sees', (launcher, env, share) => {
  expect(gpuShareOf({ launcher, rank: 5, size: 8, localSize: 4, job: '1' }, env)).toEqual(share);
});
