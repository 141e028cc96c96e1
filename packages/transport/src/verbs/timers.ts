/** An `rnrRetry` of 7 means no limit. A `retryCount` of 7 means seven. */
export const UNLIMITED_RNR_RETRIES = 7;

/** The wait that a 5-bit RNR timer code stands for: 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.12 ms and so on; 0 is last. */
export function rnrDelayMs(code: number): number {
  if (code === 1) return 0.01;
  const step = code === 0 ? 32 : code;
  return ((2 + (step & 1)) * 2 ** ((step >> 1) - 1)) / 100;
}

export function ackTimeoutMs(code: number): number {
  return code === 0 ? Number.POSITIVE_INFINITY : 4.096e-3 * 2 ** code;
}
