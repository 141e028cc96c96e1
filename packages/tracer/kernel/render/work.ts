// Cost is counted rather than timed, so that it repeats exactly and a simulation can be charged with it.

// What each step counts for. A unit takes about 10 ns.
export const NODE_WORK: u32 = 2;
export const BLOCK_WORK: u32 = 2;
export const INSTANCE_WORK: u32 = 3;
export const RAY_WORK: u32 = 3;
export const SAMPLE_WORK: u32 = 4;
export const SHADING_WORK: u32 = 20;

let counted: u64 = 0;

/** @inline */
export function countWork(units: u32): void {
  counted += units;
}

/** The work since the last call. */
export function takeWork(): u32 {
  const units = u32(min<u64>(counted, u32.MAX_VALUE));
  counted = 0;
  return units;
}
