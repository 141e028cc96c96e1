import type { DeviceShare } from '@rayfabric/tracer';
import type { Rank } from './allocation.js';

const LOCAL_RANK_VARIABLES = {
  srun: ['SLURM_LOCALID'],
  mpirun: ['OMPI_COMM_WORLD_LOCAL_RANK', 'MPI_LOCALRANKID'],
};

/**
 * Drivers show a process only the GPUs that Slurm has given it. If it gave them to each task, a rank takes all that it
 * sees. Otherwise the ranks of a host see the same ones, and deal them out.
 */
export function gpuShareOf(rank: Rank | undefined, env: NodeJS.ProcessEnv = process.env): DeviceShare | undefined {
  if (!rank) return undefined;
  const binding = env.SLURM_GPU_BIND ?? env.SLURM_TRES_BIND;
  const isPerTask = Boolean(env.SLURM_GPUS_PER_TASK) || /gpu/.test(env.SLURM_TRES_PER_TASK ?? '');
  const isBound = binding === undefined ? isPerTask : !/none/.test(binding);
  if (rank.launcher === 'srun' && isBound) return undefined;
  const localRank = LOCAL_RANK_VARIABLES[rank.launcher].map((name) => env[name]).find(Boolean);
  return { index: Number(localRank ?? 0), count: rank.localSize };
}
