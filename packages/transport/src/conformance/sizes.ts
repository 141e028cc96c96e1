/** Either side of a packet, and of many. They grow, so each transfer covers the bytes that the last one left. */
export const SIZES = [0, 1, 1023, 4096, 4097, 20_000, 300_001];
export const SIZES_MEMORY_BYTES = 320 * 1024;
