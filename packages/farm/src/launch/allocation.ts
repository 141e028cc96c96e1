// What Slurm and MPI launchers tell a process through its environment.

import { availableParallelism, cpus } from 'node:os';
import { defaultMemory } from '@rayfabric/tracer';
import { isTaskOfStep } from './slurm-task.js';

type Environment = Readonly<Record<string, string | undefined>>;

/** This process's place among those that one `srun` or `mpirun` started. */
export interface Rank {
  launcher: 'srun' | 'mpirun';
  rank: number;
  size: number;
  /** Ranks on this host, this one included. */
  localSize: number;
  /** The same in every rank of one launch. It is no secret. */
  job: string;
}

/** Slurm numbers its batch, extern and interactive steps from here up; no `srun` has started their ranks. */
const FIRST_SPECIAL_STEP = 0xfffffff0;

/** Undefined for a process on its own, even inside an allocation. */
export function findRank(env: Environment = process.env): Rank | undefined {
  // Inside an allocation mpirun starts its daemons with srun, so its ranks inherit a Slurm step that is not theirs.
  const found = openMpiRank(env) ?? hydraRank(env) ?? slurmRank(env);
  return found && found.size > 1 && found.rank < found.size ? found : undefined;
}

function openMpiRank(env: Environment): Rank | undefined {
  if (env.OMPI_COMM_WORLD_RANK === undefined) return undefined;
  return {
    launcher: 'mpirun',
    rank: Number(env.OMPI_COMM_WORLD_RANK),
    size: Number(env.OMPI_COMM_WORLD_SIZE),
    localSize: Number(env.OMPI_COMM_WORLD_LOCAL_SIZE ?? 1),
    job: `${env.PMIX_NAMESPACE}`,
  };
}

/** MPICH, Intel MPI and MVAPICH. */
function hydraRank(env: Environment): Rank | undefined {
  if (env.PMI_RANK === undefined || env.MPI_LOCALNRANKS === undefined) return undefined;
  return {
    launcher: 'mpirun',
    rank: Number(env.PMI_RANK),
    size: Number(env.PMI_SIZE),
    localSize: Number(env.MPI_LOCALNRANKS),
    job: `${env.SLURM_JOB_ID ?? env.PBS_JOBID ?? env.LSB_JOBID}`,
  };
}

function slurmRank(env: Environment): Rank | undefined {
  if (!(Number(env.SLURM_STEP_ID) < FIRST_SPECIAL_STEP) || !isTaskOfStep(env)) return undefined;
  return {
    launcher: 'srun',
    rank: Number(env.SLURM_PROCID),
    size: Number(env.SLURM_STEP_NUM_TASKS),
    localSize: env.SLURM_GTIDS?.split(',').length ?? 1,
    job: `${env.SLURM_JOB_ID}.${env.SLURM_STEP_ID}.${env.SLURM_RESTART_COUNT ?? 0}`,
  };
}

export interface Processors {
  /** On the host. */
  installed: number;
  /** That this process is allowed to run on. */
  usable: number;
}

/** This process's share of its host. A launcher that binds has narrowed `usable`; one that does not only says so. */
export function allocatedThreads(
  env: Environment = process.env,
  { installed, usable }: Processors = { installed: cpus().length, usable: availableParallelism() },
): number {
  const rank = findRank(env);
  const onHost = Number(env.SLURM_CPUS_ON_NODE) || Math.max(installed, usable);
  const perTask = rank?.launcher === 'srun' ? Number(env.SLURM_CPUS_PER_TASK) : 0;
  return Math.max(1, Math.min(usable, perTask || Math.floor(onHost / (rank?.localSize ?? 1))));
}

/** `memory` is each node's. By default, the ranks of a machine share what it allows. */
export function memoryFor(memory: number | undefined, localSize = 1): number {
  return memory ?? Math.floor(defaultMemory() / localSize);
}
