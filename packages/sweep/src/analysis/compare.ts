import { spreadOf } from '../collections.js';
import { formatRatio, formatShare } from '../format.js';
import { type Completed, computingPowerOf, secondsPerFrame } from '../results.js';

/** Times that are closer than this count as the same. */
export const MIN_DIFFERENCE = 1.02;

export interface Comparison {
  readonly faster: Completed;
  readonly slower: Completed;
  /** The slower's time for a frame over the faster's. */
  readonly ratio: number;
  /** `unclear`: they are apart, but by no more than their own repeats are. */
  readonly verdict: 'same' | 'unclear' | 'different';
}

export function compare(one: Completed, other: Completed): Comparison {
  const [faster, slower] = secondsPerFrame(one) <= secondsPerFrame(other) ? [one, other] : [other, one];
  const ratio = secondsPerFrame(slower) / secondsPerFrame(faster);
  if (ratio < MIN_DIFFERENCE) return { faster, slower, ratio, verdict: 'same' };
  const [fast, slow] = [faster, slower].map((run) => run.repeatSeconds ?? [secondsPerFrame(run)]);
  const noise = Math.max(MIN_DIFFERENCE, spreadOf(fast), spreadOf(slow)) * kernelDrift(faster, slower);
  const isClear = ratio >= noise && Math.max(...fast) < Math.min(...slow);
  return { faster, slower, ratio, verdict: isClear ? 'different' : 'unclear' };
}

/** How much slower the kernel itself was in the slower of two measured runs on as many threads. No setting causes that. */
function kernelDrift(faster: Completed, slower: Completed): number {
  if (!faster.kernelSeconds || !slower.kernelSeconds) return 1;
  if (computingPowerOf(faster) !== computingPowerOf(slower)) return 1;
  return Math.max(1, slower.kernelSeconds / faster.kernelSeconds);
}

/** Words that go between "takes" and the faster run, such as `12% longer than`. */
export function describeSlowdown(ratio: number): string {
  return ratio < 1.5 ? `${formatShare(ratio - 1)} longer than` : `${formatRatio(ratio)} as long as`;
}

/** A share that the change does not exceed, such as `0.4%`. */
export function describeBound(ratio: number): string {
  const steps = ratio < 1.09 ? 1000 : 100;
  return formatShare(Math.max(1, Math.ceil(steps * (ratio - 1) - 1e-9)) / steps);
}

export const noiseOf = ({ simulated }: Completed): string =>
  simulated ? 'the spread between seeds' : 'the noise of the measurements';
