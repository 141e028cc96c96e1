// Cost is counted rather than timed, so that it repeats exactly and a simulation can be charged with it.

// What each step counts for, in proportion to its time in a profile.
export const NODE_WORK: u32 = 2;
export const BLOCK_WORK: u32 = 3;
export const INSTANCE_WORK: u32 = 4;
export const RAY_WORK: u32 = 4;
export const SAMPLE_WORK: u32 = 6;
export const LAMBERT_WORK: u32 = 10;
export const LAYERED_WORK: u32 = 45;
export const LIGHT_WORK: u32 = 30;
export const GUIDE_WORK: u32 = 10;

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
