import { totalmem } from 'node:os';
import { MEMORY_LIMIT_BYTES } from './heap.js';

const MIB = 2 ** 20;
/** The rest is for the frame, the threads, loading and the system. */
const SCENE_SHARE = 0.75;
/** Tiles, guides and the threads' scratch need some of the kernel's memory too. */
const MAX_RESIDENT_BYTES = MEMORY_LIMIT_BYTES - 256 * MIB;

/** Slurm states its limits in MiB, and does not always enforce them by a cgroup. */
function slurmBytes(env: NodeJS.ProcessEnv): number {
  const perNode = Number(env.SLURM_MEM_PER_NODE) || Number(env.SLURM_MEM_PER_CPU) * Number(env.SLURM_CPUS_ON_NODE);
  return perNode * MIB;
}

/** What the machine, the cgroup and the Slurm job allow this process. */
export function machineMemory(env: NodeJS.ProcessEnv = process.env): number {
  return Math.min(...[totalmem(), process.constrainedMemory(), slurmBytes(env)].filter((bytes) => bytes > 0));
}

/** The most that a node holds of a scene unless told otherwise. */
export function defaultMemory(env: NodeJS.ProcessEnv = process.env): number {
  return Math.floor(SCENE_SHARE * machineMemory(env));
}

/** A scene whose blobs take more than this is paged. */
export const residentBytes = (memory: number): number => Math.min(memory, MAX_RESIDENT_BYTES);
