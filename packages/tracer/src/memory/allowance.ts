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

/** The most that a node holds of a scene unless told otherwise: a share of what its machine, cgroup and Slurm job allow. */
export function defaultMemory(env: NodeJS.ProcessEnv = process.env): number {
  const limits = [totalmem(), process.constrainedMemory(), slurmBytes(env)].filter((bytes) => bytes > 0);
  return Math.floor(SCENE_SHARE * Math.min(...limits));
}

/** A scene whose blobs take more than this is paged. */
export const residentBytes = (memory: number): number => Math.min(memory, MAX_RESIDENT_BYTES);
